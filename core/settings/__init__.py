"""Settings: `livemedbench.toml` in the data folder, overridden by the environment."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

import platformdirs
from pydantic import Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict, SettingsError

from ..errors import BadInputError
from ..limits import check_size
from .audit import AuditSettings
from .curation import CurationSettings
from .embedded import EmbeddedSettings
from .evaluation import EvaluationSettings
from .evidence import EvidenceSettings
from .filters import FilterSettings
from .mistakes import describe_mistake
from .models import BudgetSettings, EndpointSettings, ModelSettings
from .monitoring import AlertSettings, MetricsSettings
from .operations import PrefectSettings, ScheduleSettings
from .releases import ReleaseSettings
from .site import SiteSettings
from .sources import HarvestSettings, SourceSettings
from .watch import WatchSettings

FILE_NAME = "livemedbench.toml"
# tomllib's memory grows with the square of a key's parts.
_DEEP_KEY = re.compile(r"""(?:^|[\[{,])(?:[\w"' \t-]++\.){64}""", re.MULTILINE)


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="LIVEMEDBENCH_",
        env_nested_delimiter="__",
        env_ignore_empty=True,
        frozen=True,
    )

    home: Path = Field(exclude=True)
    contact: str | None = None
    """Your e-mail or web address, sent with each request. No forum or PubMed is contacted without it."""
    database_url: SecretStr | None = None
    """A Postgres 15+ database. Without one, a private server runs in the data folder."""
    model: str | None = None
    """The curating agents' model. Without one, and with no endpoint, they use the embedded `local`."""

    harvest: HarvestSettings = HarvestSettings()
    filters: FilterSettings = FilterSettings()
    evidence: EvidenceSettings = EvidenceSettings()
    curation: CurationSettings = CurationSettings()
    audit: AuditSettings = AuditSettings()
    evaluation: EvaluationSettings = EvaluationSettings()
    releases: ReleaseSettings = ReleaseSettings()
    site: SiteSettings = SiteSettings()
    schedule: ScheduleSettings = ScheduleSettings()
    prefect: PrefectSettings = PrefectSettings()
    alerts: AlertSettings = AlertSettings()
    metrics: MetricsSettings = MetricsSettings()
    budget: BudgetSettings = BudgetSettings()
    watch: WatchSettings = WatchSettings()
    embedded: EmbeddedSettings = EmbeddedSettings()
    endpoints: dict[str, EndpointSettings] = {}
    models: dict[str, ModelSettings] = {}
    sources: dict[str, SourceSettings] = {}

    def private_folder(self, name: str) -> Path:
        """One in the data folder, made for its owner alone: the data folder itself may be open to others."""
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder := self.home / name).mkdir(mode=0o700, exist_ok=True)
        return folder

    @field_validator("contact")
    @classmethod
    def _reachable(cls, contact: str | None) -> str | None:
        if contact and not re.fullmatch(r"[!-~]+@[!-~]+\.[!-~]+|https?://[!-~]+", contact):
            raise ValueError("give an e-mail address or a web address, with no spaces")
        return contact or None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def data_folder() -> Path:
    named = os.environ.get("LIVEMEDBENCH_HOME")
    return Path(named).expanduser().resolve() if named else platformdirs.user_data_path("livemedbench")


def load_settings(home: Path | None = None) -> Settings:
    home = home or data_folder()
    file = home / FILE_NAME
    try:
        written = _read_toml(file) if file.exists() else {}
        written["home"] = home
        settings = Settings(**written)
    except ValidationError as error:
        mistake = describe_mistake(error, Settings)
        raise BadInputError(
            f"A setting in {file} or in a LIVEMEDBENCH_ variable is wrong. {mistake}"
        ) from None
    except SettingsError as error:
        raise BadInputError(f"A LIVEMEDBENCH_ variable is wrong: {error}") from None
    # The environment's spelling of the folder may be relative, or another folder than the caller's.
    return settings.model_copy(update={"home": home})


def settings_stamp(home: Path) -> tuple[int, int] | None:
    """It changes whenever the file does, and costs far less than loading it."""
    try:
        status = (home / FILE_NAME).stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


def _read_toml(file: Path) -> dict[str, Any]:
    check_size(file, megabytes=1)
    try:
        if _DEEP_KEY.search(text := file.read_text("utf-8-sig")):
            raise RecursionError
        return tomllib.loads(text)
    except UnicodeError:
        raise BadInputError(f"{file} is not in UTF-8, as TOML must be. Save it as UTF-8.") from None
    except RecursionError:
        raise BadInputError(
            f"{file} is nested too deeply. No setting is more than a few levels deep."
        ) from None
    except ValueError as error:
        hint = 'Use straight quotes (") and plain spaces.'
        raise BadInputError(f"{file} is not valid TOML: {error}. {hint}") from None
