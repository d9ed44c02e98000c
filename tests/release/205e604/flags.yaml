skillsync: [-C=, -q, --quiet, -v, --verbose, --version, -h, --help]
init: [--project=, --location=, --service=, --target=, -C=, -q, --quiet, -v, --verbose, --version, -h,
  --help]
add: [--revision=, --ref=, --name=, --skill=, --all, --registry=, --service=, --project=, --location=,
  --endpoint=, --force, --dry-run, -C=, -q, --quiet, -v, --verbose, --version, -h, --help]
remove: [--force, --dry-run, -C=, -q, --quiet, -v, --verbose, --version, -h, --help]
import: [--dry-run, -C=, -q, --quiet, -v, --verbose, --version, -h, --help]
install: [--locked, --frozen, --offline, --force, --dry-run, --project=, --location=, --endpoint=, -C=,
  -q, --quiet, -v, --verbose, --version, -h, --help]
lock: [--check, --keep=ours, --keep=theirs, --offline, --project=, --location=, --endpoint=, -C=, -q,
  --quiet, -v, --verbose, --version, -h, --help]
update: [--dry-run, --force, --project=, --location=, --endpoint=, -C=, -q, --quiet, -v, --verbose, --version,
  -h, --help]
outdated: [--check, --json, --endpoint=, -C=, -q, --quiet, -v, --verbose, --version, -h, --help]
verify: [--remote, --since=, --json, --endpoint=, -C=, -q, --quiet, -v, --verbose, --version, -h, --help]
diff: [--format=text, --format=markdown, --format=json, --fail-on=high, --fail-on=medium, --fail-on=low,
  --json, --offline, --endpoint=, -C=, -q, --quiet, -v, --verbose, --version, -h, --help]
search: [--top-k=, --json, --registry=, --service=, --project=, --location=, --endpoint=, -C=, -q, --quiet,
  -v, --verbose, --version, -h, --help]
info: [--json, --registry=, --service=, --project=, --location=, --endpoint=, -C=, -q, --quiet, -v, --verbose,
  --version, -h, --help]
pull: [--revision=, --dir=, --force, --registry=, --service=, --project=, --location=, --endpoint=, -C=,
  -q, --quiet, -v, --verbose, --version, -h, --help]
list: [--path=, --json, -C=, -q, --quiet, -v, --verbose, --version, -h, --help]
match: [--query=, --top-k=, --min-score=, --include-tag=, --exclude-tag=, --path=, --json, -C=, -q, --quiet,
  -v, --verbose, --version, -h, --help]
validate: [--strict, --path=, --json, -C=, -q, --quiet, -v, --verbose, --version, -h, --help]
cache: [-C=, -q, --quiet, -v, --verbose, --version, -h, --help]
emulator: [--port=, -C=, -q, --quiet, -v, --verbose, --version, -h, --help]
