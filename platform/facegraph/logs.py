"""One JSON object a line on stderr, from our code and from the libraries."""

import logging

import structlog


def configure_logs(level: int = logging.INFO) -> None:
    shared: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        # A plain traceback has no local variables, so no vector reaches a log.
        structlog.processors.format_exc_info,
    ]
    structlog.configure(
        processors=[*shared, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        logger_factory=structlog.stdlib.LoggerFactory(),
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(processor=structlog.processors.JSONRenderer(), foreign_pre_chain=shared)
    )
    logging.basicConfig(level=level, handlers=[handler], force=True)
    logging.captureWarnings(True)
    # The driver's own log would show parameters, and its failures reach us as errors anyway.
    logging.getLogger("neo4j").setLevel(logging.CRITICAL)
    for chatty in ("celery", "faiss", "numba"):
        logging.getLogger(chatty).setLevel(max(level, logging.WARNING))
