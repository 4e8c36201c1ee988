# A stand-in for `docker`, whose containers have what real ones have, by means of bubblewrap. $state is its folder.
#
# A container's root is this machine's, read-only, or for the image `busybox` holds that program alone. Every container
# refuses process_vm_readv, as older engines do.
verb=$1
shift
case $verb in
ps)
    for box in "$state"/sidebench-*; do
        [ -d "$box" ] || continue
        case $* in
        *"--filter label="*) if grep -qxF -- "${3#label=}" "$box/labels"; then sed -n 's/^sidebench.run=//p' "$box/labels"; fi ;;
        *"${box##*/}"*) echo 0123 ;;
        esac
    done
    ;;
run)
    box=$state/$4
    mkdir "$box" "$box/home" "$box/tmp"
    echo " $* " > "$box/options"
    while [ $# -gt 0 ]; do
        [ "$1" != --label ] || echo "$2" >> "$box/labels"
        shift
    done
    if grep -q -- ' --device ' "$box/options"; then echo 'error gathering device information' >&2; exit 127; fi
    touch "$box/up"
    ;;
start) touch "$state/$1/up" ;;
stop) if grep -q -- ' --rm ' "$state/$1/options"; then rm -rf "${state:?}/$1"; else rm "$state/$1/up"; fi ;;
rm) rm -rf "${state:?}/$3" ;;
exec)
    box=$state/$2
    shift 2
    [ -e "$box/up" ] || { echo 'container is not running' >&2; exit 1; }
    has() { grep -q -- " $1 " "$box/options"; }
    home=/root
    if has '--user 4242:4242'; then home=/; fi
    set -- --chdir / --seccomp 9 --clearenv --setenv PATH /usr/bin:/bin --setenv HOME $home --remount-ro / "$@"
    if has --read-only; then set -- --dir /tmp "$@"; else set -- --bind "$box/tmp" /tmp "$@"; fi
    if has '--user 4242:4242'; then set -- --uid 4242 --gid 4242 "$@"; else set -- --bind "$box/home" /root "$@"; fi
    if has busybox; then
        for name in sh cat chmod find id mkdir mv rm uname busybox; do
            set -- --ro-bind "$(command -v busybox)" /bin/$name "$@"
        done
    else
        for folder in /usr /bin /lib /lib64 /etc/alternatives; do set -- --ro-bind-try $folder $folder "$@"; done
    fi
    set -- bwrap --unshare-user --dev /dev --bind /proc /proc "$@"
    if has '--tmpfs /root'; then
        set -- unshare --map-root-user --mount sh -c 'mount -t tmpfs -o noexec none "$0" && exec "$@"' "$box/home" "$@"
    fi
    exec "$@" 9< "$state/filter"
    ;;
*) exit 125 ;;
esac
