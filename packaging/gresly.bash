# shellcheck shell=bash
# Bash completion for gresly. Options and rules come from the program, so they cannot fall behind.

_gresly() {
    local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} choices
    if ((COMP_CWORD == 1)); then
        choices="check nodes plan status diff explain detect collect env sbatch srun squeue scancel sinfo scontrol sacct"
    elif [[ $previous == --ignore || $command == explain ]]; then
        choices=$("$program" explain | grep -x '[a-z0-9-]\+')
    elif [[ $previous == --format ]]; then
        choices=$("$program" "$command" --help | sed -n 's/.*--format FORMAT//p' | sed 's/,\| or / /g')
    elif [[ $word == -* ]]; then
        choices=$("$program" "$command" --help 2>/dev/null | grep -o -e '--[a-z][a-z-]*' | sort -u)
    fi
    mapfile -t COMPREPLY < <(compgen -W "${choices-}" -- "$word")
}

complete -o default -F _gresly gresly
