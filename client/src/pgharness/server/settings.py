"""What "pgharness serve" was started with."""

import secrets
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Settings:
    # Where the database is.  A role and a password in it serve the routes that take a token or
    # Slack's signature.  They are never used for a person who logs in.
    conninfo: str

    # The address that people open, as a browser writes an origin: "https://agents.example.com".
    url: str

    # The most connections that people hold at once, and the most of the server's own login.
    max_connections: int = 20

    # The most chats and live views that are open at once.
    max_streams: int = 800

    # Encrypts the cookie of a login.  With a random one, a restart logs everybody out.
    secret: str = field(default_factory=secrets.token_urlsafe, repr=False)

    # Signs Slack's callbacks.  Without it, they are refused.
    slack_secret: str | None = field(default=None, repr=False)

    # The only origin to which the reply to a click may go.
    slack_url: str = "https://hooks.slack.com"

    @property
    def is_https(self) -> bool:
        return self.url.startswith("https:")
