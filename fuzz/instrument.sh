#!/bin/sh
# Cargo's wrapper for the workspace's own crates: adds the counters that guide libFuzzer.
case " $* " in
*" build_script_build "* | *" --print="*) exec "$@" ;;
esac
exec "$@" -Cpasses=sancov-module \
    -Cllvm-args=-sanitizer-coverage-level=4 \
    -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
    -Cllvm-args=-sanitizer-coverage-pc-table \
    -Cllvm-args=-sanitizer-coverage-trace-compares
