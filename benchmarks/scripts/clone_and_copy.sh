# clone_and_copy.sh FOLDER URL...: the least it takes to get skills out of git, checking nothing.
set -eu

target=$1
shift
mkdir -p "$target"
count=0
for url; do
    count=$((count + 1))
    clone="$TMPDIR/clone-$$-$count" # several of these scripts may run at once
    git clone --quiet --depth 1 "$url" "$clone"
    cp -R "$clone/skills/." "$target"
done
