"""docker-compose.yml, the files in deploy/, and the commands of docs/server/team.md."""

import re
import shlex
import shutil
from pathlib import Path

import psycopg
import pytest
import redis

from studentmodels.simulation import simulate_log, write_student_steps
from tests.kcboard.compose import Stack, configuration
from tests.kcboard.nginx import HOST, behind_nginx
from tests.processes import wait_for

PROJECT = Path(__file__).parents[2]
GUIDE = (PROJECT / "docs/server/team.md").read_text()
PASSWORD = "seven green otters"


@pytest.fixture
def project(program, tmp_path):
    """A copy of the files, so that a developer's own .env stays out of it."""
    program("docker-compose")
    shutil.copy(PROJECT / "docker-compose.yml", tmp_path)
    shutil.copytree(PROJECT / "deploy", tmp_path / "deploy")
    return tmp_path


@pytest.fixture
def new_stack(project, program):
    for name in ("postgres", "redis-server"):
        program(name)
    stacks = []

    def new(**settings):
        (project / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        stacks.append(Stack(configuration(project)))
        return stacks[-1]

    yield new
    for stack in stacks:
        stack.kill()


def documented(stack, start, **options):
    """Runs the command that docs/server/team.md gives to the web container, and returns what it prints."""
    (line,) = (line for line in GUIDE.splitlines() if line.startswith("    docker") and start in line)
    command = line.partition(" web ")[2].partition(" < ")[0].removesuffix(" &&")
    done = stack.execute("web", *shlex.split(command), **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def submit(client, path, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(path).text)[1]
    assert client.post(path, data=fields | {"csrfmiddlewaretoken": token}).status_code == 302


def test_only_the_web_port_is_published_and_nothing_runs_as_root(project):
    services = configuration(project)
    ports = {name: each["ports"] for name, each in services.items() if "ports" in each}
    assert {name: [port["host_ip"] for port in each] for name, each in ports.items()} == {
        "web": ["127.0.0.1"]
    }
    (own_user,) = re.findall(r"^USER (\w+)", (PROJECT / "Dockerfile").read_text(), re.MULTILINE)
    users = {own_user if "build" in each else each["user"] for each in services.values()}
    assert users == {"kcboard", "redis", "postgres"}
    assert [name for name, each in services.items() if "healthcheck" not in each] == ["secrets"]


def test_every_documented_setting_is_passed_on(project):
    names = re.findall(
        r"^\| `([A-Z0-9_]+)` \|", (PROJECT / "docs/server/running.md").read_text(), re.MULTILINE
    )
    (project / ".env").write_text("".join(f"{name}=3\n" for name in names))
    services = configuration(project)
    web, worker = (services[name]["environment"] for name in ("web", "worker"))
    assert {name for name in names if worker[name] != "3"} == {"KCBOARD_DATA_DIR"}
    assert {name for name in names if web[name] != "3"} == {"KCBOARD_DATA_DIR", "KCBOARD_WORKERS"}
    assert services["worker"]["deploy"]["replicas"] == 3


def test_a_worker_host_runs_the_same_worker_and_the_server_opens_only_a_private_address(project):
    settings = re.findall(
        r"^    ([A-Z0-9_]+=.*\n)", GUIDE.partition("## Adding a worker host")[2], re.MULTILINE
    )
    (project / ".env").write_text("".join(settings))
    server = configuration(project)
    assert [server[name]["ports"][0]["host_ip"] for name in ("postgres", "redis")] == ["10.0.0.5"] * 2
    options = re.search(r"docker compose (.*worker-host.yml) up", GUIDE)[1].split()
    (worker,) = configuration(project, *options).values()
    assert worker["command"] == server["worker"]["command"]
    assert [volume["target"] for volume in worker["volumes"]] == ["/data"]
    assert not [name for name in worker["environment"] if name.endswith("_URL_FILE")]
    assert worker["environment"].keys() >= {"DATABASE_URL", "CELERY_BROKER_URL", "AWS_SECRET_ACCESS_KEY"}


@pytest.mark.slow
def test_the_services_reach_a_board_behind_tls_and_their_backup_restores(new_stack, s3, program, tmp_path):
    stack = new_stack(KCBOARD_HTTPS="true", KCBOARD_ALLOWED_HOSTS=HOST, **s3.new_bucket())
    stack.up("web")
    assert not stack.is_healthy("worker")
    stack.up("worker")
    check = stack.execute("web", "python", str(PROJECT / "manage.py"), "check", "--deploy")
    assert "no issues (0 silenced)" in check.stdout, check.stderr
    with pytest.raises(redis.AuthenticationError):
        redis.Redis("127.0.0.1", stack.ports["6379"], retry=None).ping()
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(host="127.0.0.1", port=stack.ports["5432"], user="kcboard", password="kcboard")

    log = tmp_path / "log.txt"
    write_student_steps(simulate_log(rows=30_000).log, log)
    assert log.stat().st_size > 2**20  # nginx's own limit
    link = re.search(rf"https://{HOST}(\S+)", documented(stack, "kcboard user add"))[1]
    with behind_nginx(program("nginx"), stack.ports["8000"], tmp_path) as (client, _):
        form = client.get(link).headers["Location"]
        submit(client, form, new_password1=PASSWORD, new_password2=PASSWORD)
        client.cookies.clear()
        submit(client, "/sign-in/", username="ada", password=PASSWORD)
        (csrf,) = (value for name, value in client.cookies.items() if name.endswith("csrf"))
        sent = client.post(
            "/api/datasets/", files={"file": ("log.txt", log.read_bytes())}, headers={"X-CSRFToken": csrf}
        )
        dataset = f"/api/datasets/{sent.json()['id']}"
        wait_for(lambda: client.get(f"{dataset}/leaderboard/").json()["pending"] == 0, pause=0.2)
        assert len(client.get(f"{dataset}/leaderboard/").json()["results"]) == 3
        assert client.get(f"{dataset}/original/").content == log.read_bytes()
        assert client.get("/health/").json()["status"] == "ok"
        owners_link = re.search(rf"https://{HOST}(\S+)", documented(stack, "kcboard user link"))[1]
        assert client.get(owners_link).status_code == 302
    assert s3.names()

    documented(stack, "kcboard backup")
    assert [stack.stop(name) for name in ("worker", "web")] == [0, 0]
    assert not any(map(stack.is_healthy, ("worker", "web")))
    passwords = {path.name: path.read_text() for path in stack.folder.glob("secrets/*-password")}
    logs = stack.logs("web") + stack.logs("worker")
    assert all(" INFO " in stack.logs(name) for name in ("web", "worker"))
    secrets = ["?key=", link.split("/")[-2], *passwords.values(), s3.environment["AWS_SECRET_ACCESS_KEY"]]
    assert [secret for secret in secrets if secret in logs] == []
    stack.up("secrets")
    assert {name: (stack.folder / "secrets" / name).read_text() for name in passwords} == passwords

    other = new_stack()
    for name in other.services["web"]["depends_on"]:
        other.up(name)
    (other.folder / "data").mkdir()
    assert (other.folder / "secrets/redis-password").read_text() != passwords["redis-password"]
    with (stack.folder / "data/lab.zip").open("rb") as backup:
        documented(other, "kcboard restore", stdin=backup)
    assert not list(other.folder.glob("data/*.zip"))
    assert re.search(
        r"ada +ada@example.edu +active +[\d-]+ +1", other.execute("web", "kcboard", "user", "list").stdout
    )
    assert {path.name for path in other.folder.glob("data/kcboard-files/*")} == s3.names()
