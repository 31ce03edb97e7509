import pytest

from livemedbench.core.errors import BadInputError
from livemedbench.core.settings.sources import STARTER_SOURCES
from livemedbench.harvest.adapters import ADAPTERS
from livemedbench.stages.crawl.check import check_sources
from livemedbench.storage.claims import Claims
from support.forums import Reply
from support.forums_pages import LAYOUTS


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('adapter = "phpbb"', r"sources\.x\.adapter.*'xenforo'"),
        ('boards = ["example.org/forum"]', "not an address"),
        ('boards = ["https://me:secret@example.org/"]', "cannot have a login"),
        ('hosts = ["https://example.org/"]', "not a host name"),
        ('zone = "Beijing"', "not a time zone"),
        ('selectors.text = "div["', "not a CSS selector"),
        ('selectors.txet = "div"', r"selectors\.txet.*'text'"),
        ("thread_pattern = '/t/(\\d+)'", "group"),
        ("requests_per_second = 0", "greater than 0"),
        ('verified_labels = [""]', "blank"),
    ],
)
def test_a_wrong_setting_is_named(line, cause, configure):
    with pytest.raises(BadInputError, match=cause):
        configure(f"[sources.x]\n{line}\n" + 'adapter = "sdn"' * ("adapter" not in line))


def test_starter_sources_are_gentle_private_and_agree_with_their_adapters():
    assert set(STARTER_SOURCES) == {"icliniq", "sdn", "dxy", "medlive"}
    for source in STARTER_SOURCES.values():
        assert source.requests_per_second <= 0.5
        assert not source.redistributable
        assert (source.verified_labels or ()) == ADAPTERS[source.adapter].verified_labels


def test_a_disabled_source_is_read_only_when_named(forum, watch, cli, database):
    site = forum("sdn", 1)
    watch(site.settings(enabled=False))
    assert "No source is enabled" in cli("harvest", succeeds=False).err
    assert "It has: sdn" in cli("harvest", "snd", succeeds=False).err
    assert site.requests == []
    assert cli("harvest", "sdn", "--json").json["new"] == 1


@pytest.mark.parametrize("adapter", LAYOUTS)
async def test_a_check_shows_each_field(adapter, forum, watch, database):
    [check] = await check_sources(watch(forum(adapter, 7)), database, [adapter])
    found = {finding.field: finding.found for finding in check.findings}
    assert check.ok
    assert (found["threads listed"], found["question"]) == ("5", "in 3 of 3 threads")
    assert found["date"].startswith("2024-03-0")
    assert found["physicians' replies"] == "3 verified, 0 self-declared"


async def test_a_check_names_the_selector_that_fails(forum, watch, database):
    site = forum("sdn", 2)
    site.tamper = lambda path, reply: reply._replace(body=reply.body.replace("message--post", "entry"))
    [check] = await check_sources(watch(site), database, ["sdn"])
    assert "selector `post`" in check.problem
    assert check.findings[0].found == "2"


def doctor_on(source, cli):
    return next(c for c in cli("doctor", "--json", succeeds=False).json if c["part"] == f"source {source}")


def test_a_badge_that_its_selector_misses_is_loud(forum, watch, cli, database):
    site = forum("sdn", 2)
    site.tamper = lambda path, reply: reply._replace(body=reply.body.replace("userBanner", "ribbon"))
    watch(site)
    assert "selector `badge` misses" in cli("harvest", succeeds=False).err
    check = doctor_on("sdn", cli)
    assert (check["ok"], check["fields"]["badges"]) == (False, "none (looked for badge = .userBanner)")
    watch(site, 'selectors.badge = ".ribbon"\n')
    assert cli("harvest", "--reparse", "--json").json["kept"] == 2


def test_replies_with_no_badge_at_all_get_a_note(forum, watch, cli, database):
    site = forum("sdn")
    for number in range(5):
        site.add(number, answered=False)
        site.answer(number, "Verified Physician", label="")
    watch(site)
    assert "no reply was a verified physician's" in cli("harvest").err


def test_a_wrong_label_is_pointed_out_and_its_threads_are_recovered(forum, watch, cli, database):
    site = forum("xenforo", 5)
    watch(site.settings(verified_labels=["Verified Cardiologist"]))
    assert "`verified_labels`" in doctor_on("xenforo", cli)["fields"]["physicians' replies"]
    assert "harvest --reparse" in cli("harvest").err
    watch(site)
    assert cli("harvest", "--reparse", "--json").json["kept"] == 5


def test_one_answer_that_lost_its_text_is_loud(forum, watch, cli, database):
    site = forum("icliniq", 1)
    site.tamper = lambda path, reply: reply._replace(body=reply.body.replace("ansExtCon", "advice"))
    watch(site)
    assert "no text in its answers" in cli("harvest", succeeds=False).err


async def test_a_check_leaves_a_host_to_the_harvest_that_holds_it(forum, watch, database):
    site = forum("sdn", 1)
    with Claims(database.engine, "harvest") as claims:
        await claims.take([f"host {site.url.removeprefix('http://')}"])
        [check] = await check_sources(watch(site), database, ["sdn"])
    assert check.is_busy and site.requests == []


@pytest.mark.parametrize("commands", [("harvest", "doctor"), ("doctor", "harvest")])
def test_doctor_and_harvest_honour_each_others_pauses(commands, forum, watch, cli, database):
    site = forum("sdn", 1)
    site.script[site.layout.board] += [Reply(429, headers={"Retry-After": "3600"})]
    watch(site)
    for command in commands:
        site.requests.clear()
        finished = cli(command, succeeds=False)
        assert "Retry-After" in finished.out + finished.err
    assert site.requests == []
