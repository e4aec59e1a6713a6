package slurm

import (
	"fmt"
	"slices"
	"strings"
)

// The options of sbatch, by whether getopt_long takes the next word as their value.
// Sites and later versions add others.
var (
	shortWithValue = "AaBbCcDdeFGiJLMmNnopqStwx"
	longWithValue  = strings.Fields(`account acctg-freq array batch bb bbf begin chdir cluster-constraint clusters
		comment constraint container core-spec cores-per-socket cpu-freq cpus-per-gpu cpus-per-task deadline
		delay-boot dependency distribution error exclude export export-file extra-node-info gid gpu-bind gpu-freq
		gpus gpus-per-node gpus-per-socket gpus-per-task gres gres-flags hint input job-name kill-on-invalid-dep
		licenses mail-type mail-user mcs-label mem mem-bind mem-per-cpu mem-per-gpu mincpus network nodefile
		nodelist nodes ntasks ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket open-mode output
		partition power prefer priority profile qos reservation signal sockets-per-node switches thread-spec
		threads-per-core time time-min tmp uid wait-all-nodes wckey wrap`)
	longWithoutValue = strings.Fields(`contiguous exclusive get-user-env help hold ignore-pbs nice no-kill
		no-requeue overcommit oversubscribe parsable propagate quiet reboot requeue spread-job test-only usage
		use-min-nodes verbose version wait`)
)

const (
	arrayIsOurs = "e2elit makes the job array itself; give its size with --shards, and its %N with --max-running"
	submitsNone = "sbatch would submit no shard"
	hidesJobID  = "e2elit needs the job's ID as soon as it is submitted"
)

// refusedOptions gives the reason against each option that would keep e2elit from following the shards.
var refusedOptions = map[string]string{
	"-a": arrayIsOurs, "--array": arrayIsOurs,
	"-Q": hidesJobID, "--quiet": hidesJobID,
	"-W": hidesJobID, "--wait": hidesJobID,
	"-h": submitsNone, "--help": submitsNone, "--usage": submitsNone,
	"-V": submitsNone, "--version": submitsNone,
	"--test-only": submitsNone, "--wrap": submitsNone,
}

// checkSbatchOptions returns the names of the options, as in "-p" or "--partition", unless one is refused.
// It reads them as getopt_long does: long options may be abbreviated, and short ones bundled.
func checkSbatchOptions(words []string) (names []string, err error) {
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		if !isOption(word) {
			return nil, fmt.Errorf("--sbatch holds %q, which is neither an option of sbatch nor the value of one; "+
				"write a value as in --nice=5", word)
		}
		found, needsValue := readOption(word, words)
		for _, name := range found {
			if reason := refusedOptions[name]; reason != "" {
				return nil, refusal(word, name, reason)
			}
		}
		names = append(names, found...)
		if needsValue && len(words) == 0 {
			return nil, fmt.Errorf("--sbatch ends with %s, which needs a value", word)
		}
		if needsValue {
			words = words[1:]
		}
	}
	return names, nil
}

// isOption is false for a word at which sbatch stops reading options, and takes the rest for a script.
func isOption(word string) bool { return strings.HasPrefix(word, "-") && word != "-" && word != "--" }

func refusal(word, name, reason string) error {
	if !strings.HasPrefix(word, name) {
		name += fmt.Sprintf(" (written as %s)", word)
	}
	return fmt.Errorf("--sbatch cannot hold %s, because %s", name, reason)
}

// readOption returns the options that a word names, and whether the first of the following words is a value.
func readOption(word string, following []string) (names []string, needsValue bool) {
	long, isLong := strings.CutPrefix(word, "--")
	if !isLong {
		return readShortOptions(word[1:])
	}
	name, _, hasValue := strings.Cut(long, "=")
	name = completeLongName(name)
	switch {
	case hasValue || slices.Contains(longWithoutValue, name):
	case slices.Contains(longWithValue, name):
		needsValue = true
	default: // sbatch will judge an option that we do not know
		needsValue = len(following) > 0 && !strings.HasPrefix(following[0], "-")
	}
	return []string{"--" + name}, needsValue
}

func readShortOptions(letters string) (names []string, needsValue bool) {
	for i, letter := range letters {
		names = append(names, "-"+string(letter))
		if strings.ContainsRune(shortWithValue, letter) {
			return names, i == len(letters)-1
		}
		if letter == 'k' { // the rest of the word is its optional value
			break
		}
	}
	return names, false
}

// completeLongName returns the one known name that starts with prefix, or else the prefix.
func completeLongName(prefix string) string {
	matches := slices.DeleteFunc(slices.Concat(longWithValue, longWithoutValue), func(name string) bool {
		return !strings.HasPrefix(name, prefix)
	})
	if len(matches) == 1 {
		return matches[0]
	}
	return prefix
}
