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

# Whether the next word is an argument of $1, which may be several letters.
_pmcstat_takes_argument() {
    local word=$1
    while [[ $word == -[!-]?* && -z ${arguments[${word:0:2}]} ]]; do word=-${word:2}; done
    [[ $word == -* && -n ${arguments[$word]} ]]
}

_pmcstat() {
    local cur prev words cword i choices='' option argument pmcstat=${1/#\~\//$HOME/}
    local -A arguments # of each option: its kind and any choices, or nothing
    _init_completion -n := || return

    while read -r option argument; do
        arguments[$option]=$argument
    done < <(PMC_COMPLETE=bash "$pmcstat" 2>/dev/null)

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
    argument=${prev:+${arguments[$prev]}}
    [[ -n $prev ]] || choices=${!arguments[*]}
    case $argument in
    event) _pmcstat_events "$pmcstat" "$cur" "$2" ;;
    file) _filedir ;;
    directory) _filedir -d ;;
    cgroup)
        compopt -o filenames -o nospace
        mapfile -t COMPREPLY < <(compgen -d -- "${cur:-/sys/fs/cgroup/}")
        ;;
    process) choices=$(ps -A -o pid=) ;;
    'choice '*) choices=${argument#* } ;;
    esac
    [[ -z $choices ]] || mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
    [[ ${COMPREPLY[*]} != *= ]] || compopt -o nospace
}

complete -F _pmcstat pmcstat
