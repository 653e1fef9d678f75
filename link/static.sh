#!/bin/sh
# Cargo runs rustc through this. Loading the C library is a fifth of the time that one script takes, so an optimised
# program for this machine gets it linked in, where there is a static one. The program stays position-independent.
# In rustflags the same flag would reach procedural macros, which cannot be linked so.
case "$*" in
*" --target "*) ;;
*" --crate-name sbatchlint "*" --crate-type bin "*" opt-level="*)
    if [ -f "$(cc -print-file-name=libc.a)" ] && [ -f "$(cc -print-file-name=rcrt1.o)" ]; then
        set -- "$@" -C target-feature=+crt-static
    fi
    ;;
esac
exec "$@"
