# shellcheck shell=bash
# Bash completion for gresly. Commands, options and rules come from the program, so they cannot fall behind.

_gresly() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 command=${COMP_WORDS[1]} choices
    if ((COMP_CWORD == 1)) && [[ $word == -* ]]; then
        choices=$("$program" --help | grep -o -e '--[a-z][a-z-]*')
    elif ((COMP_CWORD == 1)); then
        choices=$("$program" --help | sed -n -e '/^Subcommands:/,/^$/s/^  \([a-z]*\) .*/\1/p' \
            -e '/^The local queue/,/^$/{/^  /s/,\| and / /gp}')
    elif [[ " ${COMP_WORDS[*]:1:COMP_CWORD-1} " =~ \ --\ |^\ plan\ (.*\ )?(sbatch|srun|salloc)\  ]]; then
        : # The rest is another command's.
    elif [[ $previous == --ignore || ($command == explain && $word != -*) ]]; then
        choices=$("$program" explain | grep -x '[a-z0-9-]\+')
    elif [[ $previous == --format || $previous == --launcher ]]; then
        choices=$("$program" "$command" --help 2>/dev/null | sed -n "s/^  $previous [A-Z]*//p" | sed 's/([^)]*)\|,\| or / /g')
    elif [[ $word == -* ]]; then
        choices=$("$program" "$command" --help 2>/dev/null | grep -o -e '--[a-z][a-z-]*' | sort -u)
    elif [[ $command == plan && $previous != --cluster && $previous != --slurm && $previous != --user ]]; then
        choices="sbatch srun salloc"
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$word")
}

complete -o default -F _gresly gresly
