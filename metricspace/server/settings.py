"""Settings, read from METRICSPACE_* environment variables."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated

from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from metricspace.errors import InputError
from metricspace.inputs.formats.limits import Limits
from metricspace.locations import default_workspace

CommaSeparated = Annotated[tuple[str, ...], NoDecode]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="METRICSPACE_", env_ignore_empty=True, frozen=True)

    workspace: Path = Field(default_factory=default_workspace)
    host: str = "127.0.0.1"
    port: int = Field(default=8050, ge=1, le=65535)
    token: SecretStr | None = None
    open_access: bool = False
    read_only: bool = False
    allowed_hosts: CommaSeparated = ()
    url_prefix: str = "/"  # always begins and ends with a slash
    proxies: int = Field(default=0, ge=0, le=10)
    cache_url: str = ""
    max_upload_mb: float = Field(default=256, gt=0, allow_inf_nan=False)
    plugins: CommaSeparated = ()

    @property
    def limits(self) -> Limits:
        return Limits(file_mb=self.max_upload_mb)

    @property
    def max_request_bytes(self) -> int:
        """The size limit of a request: an upload, and room for the fields that come with it."""
        return int(self.max_upload_mb * 2**20) + 2**18

    @property
    def needs_token(self) -> bool:
        reachable_by_others = self.proxies > 0 or not is_loopback(self.host)
        return self.token is not None or (reachable_by_others and not self.open_access)

    def address(self, host: str) -> str:
        return f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}"

    @field_validator("workspace")
    @classmethod
    def _absolute(cls, path: Path) -> Path:
        return path.expanduser().absolute()

    @field_validator("token")
    @classmethod
    def _fit_for_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        if token is not None and not re.fullmatch(r"[!-~]+", token.get_secret_value()):
            raise ValueError("it should be ASCII, without spaces")
        return token

    @field_validator("allowed_hosts", "plugins", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return value.replace(",", " ").split() if isinstance(value, str) else value

    @field_validator("url_prefix")
    @classmethod
    def _between_slashes(cls, prefix: str) -> str:
        parts = [part for part in prefix.split("/") if part]
        if not all(re.fullmatch(r"[\w~-][\w.~-]*", part, re.ASCII) for part in parts):
            raise ValueError("it should be a plain path, such as /metricspace/")
        return "/".join(["", *parts, ""])

    @field_validator("cache_url")
    @classmethod
    def _redis_address(cls, url: str) -> str:
        if url and not url.startswith(("redis://", "rediss://", "unix://")):
            raise ValueError("it should be a Redis address, such as redis://localhost:6379/0")
        return url


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return host == "localhost"


def load_settings() -> Settings:
    """Read the settings from the environment. An error names the variable at fault."""
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        reason = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        name = f"METRICSPACE_{str(fault['loc'][0]).upper()}"
        raise InputError(f"{name} cannot be used: {reason}.") from None
