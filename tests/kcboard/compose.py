"""Runs the services of a Compose file as plain processes, in place of a Docker engine.

Commands, health checks, variables and the order of starting come from the file. Only what Docker would
provide is replaced: each volume becomes a folder, and each address becomes a free port on loopback.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import psutil

from tests.processes import SCRIPTS, free_ports, kill_families, wait_for
from tests.services import find_program, postgres_account


def configuration(project, *options):
    """What `docker compose config` makes of the files, and of the .env in the project's folder."""
    command = [find_program("docker-compose"), *options, "config", "--format=json"]
    done = subprocess.run(command, cwd=project, env={"HOME": str(project)}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.replace("$$", "$"))["services"]


class Stack:
    def __init__(self, services):
        self.services, self.processes = services, {}
        self._as_postgres, self.folder = postgres_account()
        self.ports = dict(zip(("5432", "6379", "8000"), map(str, free_ports(3)), strict=True))
        programs = [SCRIPTS, *(Path(find_program(name)).parent for name in ("postgres", "redis-server"))]
        self._path = os.pathsep.join(map(str, [*programs, os.defpath]))

    def up(self, name):
        """Starts what it depends on, then the service. Returns when it is healthy, or has ended well."""
        service = self.services[name]
        for other in service.get("depends_on", {}):
            if other not in self.processes:
                self.up(other)
        for volume in service["volumes"]:
            (self.folder / volume["source"]).mkdir(exist_ok=True)
        if name == "postgres":
            self._create_database()
        with (self.folder / f"{name}.log").open("a") as log:
            command = [self._local(name, word) for word in service["command"]]
            process = psutil.Popen(command, stdout=log, stderr=log, **self._options(name))
        self.processes[name] = process

        def is_healthy():
            assert process.poll() is None, self.logs(name)
            return self.is_healthy(name)

        if "healthcheck" in service:
            wait_for(is_healthy, pause=0.3)
        else:
            assert process.wait(60) == 0, self.logs(name)

    def is_healthy(self, name):
        kind, *words = self.services[name]["healthcheck"]["test"]
        return self.execute(name, *(["sh", "-c"] if kind == "CMD-SHELL" else []), *words).returncode == 0

    def execute(self, name, *words, **options):
        command = [self._local(name, word) for word in words]
        return subprocess.run(command, capture_output=True, text=True, **self._options(name), **options)

    def stop(self, name):
        """Docker's SIGTERM. Returns the exit status."""
        self.processes[name].terminate()
        status = self.processes[name].wait(60)
        del self.processes[name]
        return status

    def kill(self):
        kill_families(self.processes.values())

    def logs(self, name):
        return (self.folder / f"{name}.log").read_text()

    def environment(self, name):
        variables = self.services[name].get("environment", {})
        return {"PATH": self._path, **{key: self._local(name, value) for key, value in variables.items()}}

    def _options(self, name):
        if name == "postgres":
            data = self._local(name, "/var/lib/postgresql/data")
            return self._as_postgres | {"env": self.environment(name) | {"PGDATA": data}}
        return {"cwd": self.folder, "env": self.environment(name)}

    def _local(self, name, text):
        if text.startswith("http://127.0.0.1:"):  # S3, which is outside the stack.
            return text
        text = re.sub(r"\b(5432|6379|8000)\b", lambda port: self.ports[port[0]], text)
        text = re.sub(r"0\.0\.0\.0|\b(postgres|redis)(?=:\d)", "127.0.0.1", text)
        for volume in self.services[name]["volumes"]:
            text = re.sub(rf"(?<![\w/]){volume['target']}\b", str(self.folder / volume["source"]), text)
        return text

    def _create_database(self):
        """What the entry point of PostgreSQL's image does on an empty volume."""
        data, variables = self.folder / "postgres", self.environment("postgres")
        if any(data.iterdir()):
            return
        data.rmdir()
        user, password = variables["POSTGRES_USER"], variables["POSTGRES_PASSWORD_FILE"]
        options = [f"--username={user}", f"--pwfile={password}", "--auth=scram-sha-256", "--encoding=UTF8"]
        subprocess.run(["initdb", "--no-sync", *options], check=True, **self._options("postgres"))
        with (data / "postgresql.conf").open("a") as file:
            file.write("unix_socket_directories = ''\nfsync = off\ndynamic_shared_memory_type = mmap\n")
        self.execute(
            "postgres", "postgres", "--single", "postgres", input=f"CREATE DATABASE {user}", check=True
        )
