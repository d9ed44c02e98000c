skillsync: [-C=, -q, --quiet, -v, --verbose, -g, --global, --version, -h, --help, --install-completion,
  --show-completion]
search: [--top-k=, --json, --registry=, --service=, --project=, --location=, --endpoint=, -C=, -q, --quiet,
  -v, --verbose, -g, --global, --version, -h, --help]
info: [--skill=, --file=, --json, --registry=, --service=, --project=, --location=, --endpoint=, -C=,
  -q, --quiet, -v, --verbose, -g, --global, --version, -h, --help]
init: [--project=, --location=, --service=, -a=, --agent=, --target=, -C=, -q, --quiet, -v, --verbose,
  -g, --global, --version, -h, --help]
add: [--revision=, --ref=, --range=, --name=, -s=, --skill=, --all, -y, --yes, -l, --list, -a=, --agent=,
  --target=, --follow, --plugin=, --from-lock, --exclude=, --registry=, --service=, --project=, --location=,
  --endpoint=, --force, --dry-run, --diff, --keep-going, --policy=, --ignore-age, -C=, -q, --quiet, -v,
  --verbose, -g, --global, --version, -h, --help]
remove: [--force, --dry-run, -C=, -q, --quiet, -v, --verbose, -g, --global, --version, -h, --help]
install: [--locked, --frozen, --offline, --force, --dry-run, --keep-going, --policy=, --ignore-age, --project=,
  --location=, --endpoint=, -C=, -q, --quiet, -v, --verbose, -g, --global, --version, -h, --help]
import: [--dry-run, -C=, -q, --quiet, -v, --verbose, -g, --global, --version, -h, --help]
pull: [--revision=, --dir=, --force, --registry=, --service=, --project=, --location=, --endpoint=, -C=,
  -q, --quiet, -v, --verbose, -g, --global, --version, -h, --help]
outdated: [--check, --json, --policy=, --endpoint=, -C=, -q, --quiet, -v, --verbose, -g, --global, --version,
  -h, --help]
update: [--exclude=, --prune, --keep-going, --dry-run, --diff, --force, --json, --policy=, --ignore-age,
  --project=, --location=, --endpoint=, -C=, -q, --quiet, -v, --verbose, -g, --global, --version, -h,
  --help]
patch: [--remove, --rebase, --continue, --offline, --endpoint=, -C=, -q, --quiet, -v, --verbose, -g, --global,
  --version, -h, --help]
lock: [--check, --keep=ours, --keep=theirs, --offline, --policy=, --ignore-age, --project=, --location=,
  --endpoint=, -C=, -q, --quiet, -v, --verbose, -g, --global, --version, -h, --help]
diff: [--format=text, --format=markdown, --format=json, --fail-on=high, --fail-on=medium, --fail-on=low,
  --strict, --stat, --skill=, --max-bytes=, --json, --offline, --policy=, --endpoint=, -C=, -q, --quiet,
  -v, --verbose, -g, --global, --version, -h, --help]
verify: [--remote, --since=, --strict, --recursive, --json, --policy=, --endpoint=, -C=, -q, --quiet,
  -v, --verbose, -g, --global, --version, -h, --help]
export: [--format=cyclonedx, --format=notices, --offline, --endpoint=, -C=, -q, --quiet, -v, --verbose,
  -g, --global, --version, -h, --help]
list: [--path=, --json, -C=, -q, --quiet, -v, --verbose, -g, --global, --version, -h, --help]
match: [--query=, --top-k=, --min-score=, --include-tag=, --exclude-tag=, --path=, --json, -C=, -q, --quiet,
  -v, --verbose, -g, --global, --version, -h, --help]
validate: [--strict, --path=, --json, -C=, -q, --quiet, -v, --verbose, -g, --global, --version, -h, --help]
cache: [--endpoint=, -C=, -q, --quiet, -v, --verbose, -g, --global, --version, -h, --help]
emulator: [--port=, -C=, -q, --quiet, -v, --verbose, -g, --global, --version, -h, --help]
