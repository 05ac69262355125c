<?xml version="1.0" encoding="UTF-8"?>
<!-- Everything goes to standard output, which the supervisor keeps in one file of bounded size. -->
<Configuration status="ERROR">
  <Appenders>
    <Console name="Output" target="SYSTEM_OUT">
      <PatternLayout pattern="%d{ISO8601}{UTC}Z %-5p %m%n"/>
    </Console>
  </Appenders>
  <Loggers>
    <Root level="WARN"><AppenderRef ref="Output"/></Root>
    <Logger name="org.neo4j.server" level="INFO"/>
    <Logger name="org.neo4j.kernel.recovery" level="INFO"/>
  </Loggers>
</Configuration>
