"""Alerts and metrics."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, SecretStr, field_validator, model_validator

from .section import Section

_MAILBOX = re.compile(r"[\w.+'=-]+@[\w.-]+", re.ASCII)
_SHORTEST_TOKEN = 16


def _mailboxes(written: Any) -> str:
    named = written if isinstance(written, list) else re.split("[,;]", str(written))
    mailboxes = [str(one).strip() for one in named if str(one).strip()]
    if not all(map(_MAILBOX.fullmatch, mailboxes)):
        raise ValueError("give plain e-mail addresses, such as ops@example.org, with commas between them")
    return ", ".join(mailboxes)


Mailboxes = Annotated[str, BeforeValidator(_mailboxes)]


class AlertSettings(Section):
    """Alerts. They show on the site, and go to the webhook and the e-mail addresses that are set."""

    webhook_url: SecretStr | None = None
    """Each alert is posted here as JSON, with a `text` field for chat services."""
    email_to: Mailboxes | None = None
    """Each alert is mailed to these addresses, with commas between them."""
    email_from: Mailboxes | None = None
    """The sender. Without one, it is the first recipient."""
    smtp_host: str = Field(default="localhost", pattern=r"^([\w-]+\.?)+$|^[0-9a-fA-F:]+$")
    """The mail server."""
    smtp_port: int = Field(default=587, ge=1, le=65535)
    """Its port."""
    smtp_security: Literal["starttls", "tls", "none"] | None = None
    """starttls, tls or none. Without this: tls on port 465, else none on loopback, else starttls."""
    smtp_user: str | None = None
    """The name to sign in to the mail server with."""
    smtp_password: SecretStr | None = None
    """Its password. Better given as LIVEMEDBENCH_ALERTS__SMTP_PASSWORD."""
    check_seconds: float = Field(default=60, gt=0, le=86400)
    """How often `serve` checks."""
    late_minutes: float = Field(default=120, ge=0, le=1e6)
    """A scheduled run is missing when it has not started this long after it was due."""
    yield_share: float = Field(default=0.25, ge=0, le=1)
    """A yield has collapsed when it is below this share of the usual. 0 turns the alert off."""
    queue_size: PositiveInt = 100
    """A queue is growing when this many threads, or flagged cases, have waited longer than `queue_days`."""
    queue_days: float = Field(default=8, ge=0, le=3650)
    """The default lets one weekly run pass."""
    retirement_days: int = Field(default=60, ge=0, le=3650)
    """How long before a judge's or an agent's model is retired the alert is raised."""

    @field_validator("webhook_url")
    @classmethod
    def _is_a_web_address(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not re.fullmatch(r"https?://[^/\s]\S*", url.get_secret_value()):
            raise ValueError("give an address that starts with https:// or http://")
        return url

    @model_validator(mode="after")
    def _has_both_credentials_or_none(self) -> Self:
        if bool(self.smtp_user) != bool(self.smtp_password):
            raise ValueError("give both smtp_user and smtp_password")
        return self


class MetricsSettings(Section):
    """Prometheus metrics, at /metrics on the site."""

    token: SecretStr | None = Field(default=None, min_length=_SHORTEST_TOKEN)
    """The bearer token that Prometheus must send: 16 characters or more. Without one, /metrics is off."""
