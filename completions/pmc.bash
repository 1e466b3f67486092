# bash completion for pmc(1) and pmcstat(8)               -*- shell-script -*-
# shellcheck shell=bash

# Completes the last event of a list such as {a,b. $1 is the word, and $2 the end
# of it that readline replaces, which starts after any colon. The other
# arguments are a command that lists the events.
_pmc_events() {
    local word=${1#[\"\']} name
    local partial=${word##*[,\{]}
    local before=${word%"$partial"}

    while read -r name; do
        [[ ${name,,} == "${partial,,}"* ]] || continue
        name=$before$name
        COMPREPLY+=("${name:${#word}-${#2}}")
    done < <("${@:3}" 2>/dev/null)
    [[ $before != *\{* ]] || compopt -o nospace
}

# Whether the next word is an argument of $1, which may be several letters.
_pmc_takes_argument() {
    local word=$1
    while [[ $word == -[!-]?* && -z ${arguments[${word:0:2}]} ]]; do word=-${word:2}; done
    [[ $word == -* && -n ${arguments[$word]} ]]
}

_pmc() {
    local cur prev words cword i=1 choices='' option argument program=${1/#\~\//$HOME/}
    local operands=command list=-L name kind
    local -a subcommand=()
    local -A arguments # of each option: its kind and any choices, or nothing
    _init_completion -n := || return

    if [[ ${program##*/} != pmcstat ]]; then
        # linuxptp's pmc is another program.
        [[ $(type -P -- "$program") != */sbin/pmc ]] || return
        i=2 operands='' list=list-events subcommand=("${words[1]}")
        while IFS=: read -r name kind _; do
            choices+=" $name"
            [[ $name != "${words[1]}" ]] || operands=$kind
        done < <(PMC_COMPLETE=bash "$program" 2>/dev/null)
        if ((cword == 1)) || [[ -z $operands ]]; then
            mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$cur")
            return
        fi
        choices=
    fi
    while read -r option argument; do
        arguments[$option]=$argument
    done < <(PMC_COMPLETE=bash "$program" "${subcommand[@]}" 2>/dev/null)

    for (( ; i < cword; i++)); do
        if _pmc_takes_argument "${words[i]}"; then
            ((i++))
        elif [[ $operands != command ]]; then
            continue
        elif [[ ${words[i]} == -- ]]; then
            ((i++))
            break
        elif [[ ${words[i]} != -* ]]; then
            break
        fi
    done
    if ((i < cword)) || { ((i == cword)) && [[ $cur != -* ]]; }; then
        if [[ $operands != command ]]; then
            _filedir
            return
        fi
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
    event) _pmc_events "$cur" "$2" "$program" "$list" ;;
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

complete -F _pmc pmc pmcprof pmcstat
