# shellcheck shell=bash
# Bash completion for pg_spintune.  Commands and options are read from its own help.
_pg_spintune() {
    local word=${COMP_WORDS[COMP_CWORD]} choices=
    if ((COMP_CWORD == 1)); then
        choices="$("${COMP_WORDS[0]}" --help | sed -n '/^Commands/,/^$/s/^  \([a-z]*\) .*/\1/p') --help --version"
    elif [[ $word == -* ]]; then
        choices="$("${COMP_WORDS[0]}" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p') --help"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _pg_spintune pg_spintune
