"""Usage, from the root of a clone: python -m scripts.manual"""

from . import ROOT, plots
from .pages import reference

for path, text in reference().items():
    if not path.exists() or path.read_text("utf-8") != text:
        path.write_text(text, "utf-8")
        print(path.relative_to(ROOT))
for plot in plots.stale():
    plots.draw(plot)
    print(plot.path.relative_to(ROOT))
