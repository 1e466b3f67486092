# bash completion for pmcstat(8)                          -*- shell-script -*-
# shellcheck shell=bash

# Completes the last event of a list such as {a,b. $1 is pmcstat, $2 the word,
# and $3 the end of it that readline replaces, which starts after any colon.
_pmcstat_events() {
    local word=${2#[\"\']} name
    local partial=${word##*[,\{]}
    local before=${word%"$partial"}

    while read -r name; do
        [[ ${name,,} == "${partial,,}"* ]] || continue
        name=$before$name
        COMPREPLY+=("${name:${#word}-${#3}}")
    done < <("$1" -L 2>/dev/null)
    [[ $before != *\{* ]] || compopt -o nospace
}

_pmcstat_takes_argument() {
    case $1 in
    --baseline | --cgroup | --counters | --delay | --event | --filter | --flamegraph | --folded | \
        --frequency | --import-events | --pprof | --process | --prometheus | --repeat | \
        --rotate-keep | --rotate-size | --rotate-time | --thread | --threshold | --time | --trace | \
        --trace-size | --unwind | --warmup) ;;
    *) [[ $1 =~ ^-[ACEILNTUWbdeghqv]*[DFGMOPRSacfiklmnoprstuwz]$ ]] ;;
    esac
}

_pmcstat() {
    local cur prev words cword i choices=
    _init_completion -n := || return

    for ((i = 1; i < cword; i++)); do
        if _pmcstat_takes_argument "${words[i]}"; then
            ((i++))
        elif [[ ${words[i]} == -- ]]; then
            ((i++))
            break
        elif [[ ${words[i]} != -* ]]; then
            break
        fi
    done
    if ((i < cword)) || { ((i == cword)) && [[ $cur != -* ]]; }; then
        # The command. COMP_WORDS is split at colons too, so has more words.
        local joined offset=0
        for ((i--; i >= 0; i--)); do joined+=${words[i]}; done
        for ((i = 0; i < ${#joined}; offset++)); do ((i += ${#COMP_WORDS[offset]})); done
        _command_offset $offset
        return
    fi

    if [[ $cur == --*=* ]]; then
        prev=${cur%%=*} cur=${cur#*=}
    elif ((i == cword)); then
        prev=
    fi
    [[ $prev == --* ]] || prev=${prev:+-${prev: -1}}
    case $prev in
    '') choices=$("${1/#\~\//$HOME/}" --help | grep -oE -- '[ [](-[A-Za-z]\b|--[a-z][a-z-]+)' | cut -c2-) ;;
    -[pPsSu] | --event) _pmcstat_events "${1/#\~\//$HOME/}" "$cur" "$2" ;;
    -[FGMORamo] | --baseline | --flamegraph | --folded | --pprof | --prometheus) _filedir ;;
    -[Dkr] | --import-events) _filedir -d ;;
    --cgroup)
        compopt -o filenames -o nospace
        mapfile -t COMPREPLY < <(compgen -d -- "${cur:-/sys/fs/cgroup/}")
        ;;
    -t | --process) choices=$(ps -A -o pid=) ;;
    -f) choices='threshold= skiplink=0 skiplink=1' ;;
    --trace) choices='intel_pt intel_bts arm_spe cs_etm' ;;
    --unwind) choices='auto fp dwarf' ;;
    esac
    [[ -z $choices ]] || mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
    [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace
}

complete -F _pmcstat pmcstat
