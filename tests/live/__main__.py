import argparse
import sys
from contextlib import closing

from skillsync.errors import NotFoundError, SkillsyncError
from skillsync.escape import one_line
from skillsync.reporter import Reporter
from skillsync.settings import Settings
from skillsync.sources.registry.client import RegistryClient
from skillsync.sources.registry.tables import SERVICES, VERTEX, Registry
from tests.live.job import run_main_job
from tests.live.points import check_points

_MOST_SKILLS = 3


def main(args):
    parser = argparse.ArgumentParser(
        prog="make live ARGS=",
        description="Read a registry, run the main job on it, and say which inferred points hold.",
    )
    parser.add_argument("--project", required=True)
    parser.add_argument("--location", required=True)
    parser.add_argument("--service", choices=SERVICES, default=VERTEX)
    parser.add_argument("skills", nargs="*", help=f"ids; by default, the first {_MOST_SKILLS}")
    options = parser.parse_args(args)
    try:
        registry = Registry(options.service, options.project, options.location)
        with closing(
            RegistryClient.from_settings(Settings.from_environment(), Reporter())
        ) as client:
            api = client.api(registry)
            skills = options.skills or _first_skills(api)
            points = check_points(api, skills)
    except SkillsyncError as error:
        for line in f"error: {error}".splitlines():
            print(one_line(line, 1000), file=sys.stderr)
        return error.exit_code

    job_passed = run_main_job(registry, skills)
    print(f"\nInferred points, on {one_line(', '.join(skills), 300)}:")
    for point in points:
        print(f"  {point.verdict:<13} {point.claim}")
        for remark in point.remarks:
            print(f"{'':<18}{one_line(remark, 300)}")
    print(f"The main job {'passed' if job_passed else 'FAILED'}.")
    return 0 if job_passed else 1


def _first_skills(api):
    active = [skill.name for skill in api.skills() if skill.state in ("", "ACTIVE")]
    if not active:
        raise NotFoundError(f"{api.registry.parent} has no active skill to read")
    return active[:_MOST_SKILLS]


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
