# shellcheck shell=bash
# Bash completion for tbemu and tbstats. Commands, options and their values are read from the
# programs' own help. Where nothing is offered, bash completes file names.

# Prints a line for each option in the help on standard input: "NAMES<tab>VALUE<tab>DESCRIPTION".
_tcg_stats_options() {
    awk '
        function flush() {
            if (names != "")
                print names "\t" (value ? value : "-") "\t" text
            names = value = text = ""
        }
        /^ +-[^ ]/ && !/^        / {
            flush()
            names = $1
            at = 2
            if (sub(/,$/, "", names))
                names = names " " $(at++)
            if (index($0, $(at - 1) " " $at) && $at ~ /^[A-Z]/)
                value = $(at++)
            for (; at <= NF; at++)
                text = text " " $at
            next
        }
        /^        / { $1 = $1; text = text " " $0; next }
        { flush() }
        END { flush() }'
}

# Prints the words of a description that ends in a list, as "table (the default), csv or json" does.
_tcg_stats_alternatives() {
    local word='[a-z0-9_-]+' text
    text=$(sed -E 's/ \([^)]*\)//g; s/(,? or) by /\1 /; s/ for .*//' <<<"$1")
    [[ $text =~ ($word(,\ $word)*),?\ or\ ($word)$ ]] &&
        echo "${BASH_REMATCH[1]//,/} ${BASH_REMATCH[3]}"
}

# Prints the first words of the list under a heading, such as "Kinds:", of the help given.
_tcg_stats_listed() {
    sed -nE "/^$1s:\$/I,/^\$/ s/^  ([a-z][a-z0-9_-]*)  .*/\\1/p" <<<"$2"
}

# Sets `words` to the line's words up to the cursor, joined again where bash split them at = or :.
_tcg_stats_split() {
    local line=${COMP_LINE:0:COMP_POINT} word
    words=()
    for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
        if [[ ${#words[@]} == 0 || $line == [[:blank:]]* ]]; then
            words+=("")
        fi
        line=${line#"${line%%[![:blank:]]*}"}
        words[-1]+=${line:0:${#word}}
        line=${line:${#word}}
    done
    words[0]=${words[0]/#\~\//$HOME/}
}

# Sets `value` and `text` for the option $1 among `options`. Fails unless it takes a value.
_tcg_stats_takes_value() {
    local names
    while IFS=$'\t' read -r names value text; do
        if [[ " $names " == *" $1 "* ]]; then
            [[ $value != - ]]
            return
        fi
    done <<<"$options"
    return 1
}

# Offers those of the words $2 that start with $1, each after $3.
_tcg_stats_offer() {
    mapfile -t COMPREPLY < <(compgen -P "${3-}" -W "$2" -- "$1")
    compopt +o default
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace
}

# Offers the words $2 for the last item of $1, a value that may be a list with commas.
_tcg_stats_offer_value() {
    case $value in
    DIR) compopt +o default -o dirnames ;;
    *FILE | PATH | STORE | PROGRAM) ;;
    *) _tcg_stats_offer "${1##*,}" "$2" "${1%"${1##*,}"}" ;;
    esac
}

_tbemu() {
    local words options value text choices at
    _tcg_stats_split
    options=$("${words[0]}" -h 2>/dev/null | _tcg_stats_options)
    for ((at = 1; at < ${#words[@]} - 1; at++)); do
        # What follows the program is the guest's.
        [[ ${words[at]} == -* && ${words[at]} != -- ]] || return 0
        _tcg_stats_takes_value "${words[at]/#--/-}" && ((++at))
    done
    if ((at == ${#words[@]})); then
        if [[ $text == *"'${words[-2]/#--/-} help'"* ]]; then
            choices=$("${words[0]}" "${words[-2]}" help 2>/dev/null |
                sed -nE 's/^(  )?([a-z][a-z0-9_-]*=?).*/\2/p')
        else
            choices=$(_tcg_stats_alternatives "$text")
        fi
        _tcg_stats_offer_value "${words[-1]}" "$choices"
    elif [[ ${words[-1]} == -* ]]; then
        _tcg_stats_offer "${words[-1]/#--/-}" "$(cut -f1 <<<"$options")"
    fi
}

# Offers what can follow the whole command `command`, which has `operands` already.
_tbstats_command() {
    local current=${words[-1]} option=${words[-2]} kinds
    if [[ $current == --*=* ]]; then
        option=${current%%=*} current=${current#*=}
    fi
    if _tcg_stats_takes_value "$option"; then
        _tcg_stats_offer_value "$current" \
            "$(_tcg_stats_listed "${value//[^A-Z]/}" "$help") $(_tcg_stats_alternatives "$text")"
    elif [[ $current == -* ]]; then
        _tcg_stats_offer "$current" "$(cut -f1 <<<"$options")"
    elif ((operands == 0)); then
        kinds=$(_tcg_stats_listed kind "$help"; sed -nE '1s/.*\] ([a-z|]+) .*/\1/p' <<<"$help")
        [[ -z $kinds ]] || _tcg_stats_offer "$current" "${kinds//|/ }"
    fi
}

_tbstats() {
    local words options value text help commands next command=() operands=0 at
    _tcg_stats_split
    commands=$("${words[0]}" --help 2>/dev/null |
        sed -nE '/^Commands:/,/^$/ s/^  ([a-z]+( [a-z]+)?)  .*/\1/p')
    # The options that every query takes may come before the command.
    help=$("${words[0]}" sql --help 2>/dev/null)
    options=$(_tcg_stats_options <<<"$help")
    next=$(cut -d' ' -f1 <<<"$commands")
    for ((at = 1; at < ${#words[@]} - 1; at++)); do
        if [[ ${words[at]} == -* ]]; then
            _tcg_stats_takes_value "${words[at]}" && ((++at))
        elif [[ -z $next ]]; then
            ((++operands))
        elif [[ ${words[at]} != help ]]; then
            command+=("${words[at]}")
            next=$(awk -v start="${command[*]} " 'index($0, start) == 1 { print $2 }' <<<"$commands")
            help=$("${words[0]}" "${command[@]}" --help 2>/dev/null)
            [[ -n $next ]] || options=$(_tcg_stats_options <<<"$help")
        fi
    done
    ((${#command[@]})) || options+=$'\n--version\t-'
    if [[ -n $next && ${words[-1]} != -* ]] && ((at < ${#words[@]})); then
        _tcg_stats_offer "${words[-1]}" "$next"
    else
        _tbstats_command
    fi
}

complete -o default -F _tbemu tbemu tbemu-static
complete -o default -F _tbstats tbstats
