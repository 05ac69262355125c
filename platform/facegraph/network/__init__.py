"""Who was seen in which picture in; links between people, their communities and their bridges out."""
