package runner

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/e2elit/e2elit/internal/shell"
)

// A retry under Options.RetryRuns goes through the script from the top, because the failed step may depend on any
// line before it. It leaves out a step that has passed on another device, unless
//   - the step left a process running, which was killed when its attempt ended; or
//   - a watched file (see watchedFiles) that the step made, changed or removed has lost that effect.

// deviceProgress is what the attempts so far have done on each device.
type deviceProgress struct {
	failedDevice string              // where the last attempt failed
	steps        map[int]stepEffects // by index into Plan.Steps
	// filesAfter has, for each line, the files of its steps as the last of them to run left them.
	filesAfter map[int]map[string]fileVersion
}

// stepEffects are what a step for one device has done.
type stepEffects struct {
	line      int
	device    string
	paths     []string     // the watched files that it made, changed or removed
	replaced  []string     // those of them that its line had written for another device, and that it wrote anew
	reusable  bool         // it passed, and left no process running
	state     *shell.State // the shell's directory, variables and limits after it; nil if it changed none
	placement int          // if the step has placements
}

// A progressTracker reads the progress of the earlier attempts, and records that of this one.
// A nil tracker leaves out nothing.
type progressTracker struct {
	prefix           string // %t
	earlier, current deviceProgress
	filesBefore      fileStates // before the current step
	stateBefore      shell.State
}

// newProgressTracker returns nil unless a retry could leave out a step.
func (a *attempt) newProgressTracker() *progressTracker {
	devices := map[string]bool{}
	for _, step := range a.plan.Steps {
		devices[step.Device] = true
	}
	delete(devices, "")
	if a.execution.scheduler.options.RetryRuns == 0 || len(devices) < 2 {
		return nil
	}
	t := &progressTracker{
		prefix:  a.plan.TempBase + ".tmp",
		earlier: a.options.progress,
		current: deviceProgress{steps: map[int]stepEffects{}, filesAfter: map[int]map[string]fileVersion{}},
	}
	maps.Copy(t.current.steps, t.earlier.steps)
	maps.Copy(t.current.filesAfter, t.earlier.filesAfter)
	a.result.progress = t.current
	return t
}

// canSkip must be called before each step. If the step need not run again, it returns its effects.
func (t *progressTracker) canSkip(index int, step *Step, sh *shell.Shell) (effects stepEffects, skip bool) {
	if t == nil || step.Device == "" {
		return stepEffects{}, false
	}
	t.stateBefore = sh.State()
	t.filesBefore = t.watchedFiles(step)
	effects = t.earlier.steps[index]
	isLost := func(path string) bool { return t.hasLostEffect(index, path) }
	onOtherDevice := t.earlier.failedDevice != "" && step.Device != t.earlier.failedDevice
	return effects, effects.reusable && onOtherDevice && !slices.ContainsFunc(effects.paths, isLost)
}

// watchedFiles returns the entries that a step is likely to write: those under %t, the files directly in the
// directory where it starts, and the files that its command names.
func (t *progressTracker) watchedFiles(step *Step) fileStates {
	dir := t.stateBefore.Dir()
	entries, _ := os.ReadDir(dir) // unreadable is as good as empty
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	commands, _ := shell.Split(step.Command) // the step has been parsed before
	for _, command := range commands {
		names = append(names, shell.Texts(command.Words)...)
		for _, redirect := range command.Redirects {
			names = append(names, redirect.Target.Text)
		}
	}
	states := entriesUnder(t.prefix)
	for _, path := range names {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
			states[path] = info
		}
	}
	return states
}

// hasLostEffect reports whether the rest of the script could miss what a passed step did to a file.
func (t *progressTracker) hasLostEffect(index int, path string) bool {
	line := t.earlier.steps[index].line
	if t.earlier.filesAfter[line][path].isKeptIn(readVersion(path, t.filesBefore[path])) {
		return false
	}
	for i, other := range t.earlier.steps {
		isAboutToRun := i > index && other.line == line && other.device == t.earlier.failedDevice
		if isAboutToRun && slices.Contains(other.replaced, path) {
			return false
		}
	}
	return true
}

// record must be called after each step that ran. A retry may leave the step out only if it is reusable.
func (t *progressTracker) record(index int, step *Step, sh *shell.Shell, placement int, reusable bool) {
	if t == nil || step.Device == "" {
		return
	}
	now := t.watchedFiles(step)
	effects := stepEffects{line: step.Line, device: step.Device, reusable: reusable, placement: placement}
	effects.paths = differingPaths(t.filesBefore, now)
	if state := sh.State(); !state.Equal(t.stateBefore) {
		effects.state = &state
	}
	t.current.steps[index] = effects
	versions := t.readFilesOf(step.Line, now)
	for _, path := range effects.paths {
		before := t.current.filesAfter[step.Line][path]
		if sameEntry(before.info, t.filesBefore[path]) && before.isReplacedIn(versions[path]) {
			effects.replaced = append(effects.replaced, path)
		}
	}
	t.current.steps[index] = effects
	t.current.filesAfter[step.Line] = versions
}

// readFilesOf reads the files that the steps of a line have written.
func (t *progressTracker) readFilesOf(line int, now fileStates) map[string]fileVersion {
	versions := map[string]fileVersion{}
	for _, step := range t.current.steps {
		if step.line == line {
			for _, path := range step.paths {
				versions[path] = readVersion(path, now[path])
			}
		}
	}
	return versions
}

// differingPaths lists the entries that were made, changed or removed.
func differingPaths(before, after fileStates) []string {
	all := maps.Clone(before)
	maps.Copy(all, after)
	isSame := func(path string) bool { return sameEntry(before[path], after[path]) }
	return slices.DeleteFunc(slices.Collect(maps.Keys(all)), isSame)
}

// skipPassedStep gives the attempt the effects of a step that it does not run.
func (a *attempt) skipPassedStep(sh *shell.Shell, step *Step, effects stepEffects) {
	sh.Note(step.Label + " is not run again on " + step.Device + ", where it has passed")
	if effects.state != nil {
		sh.SetState(*effects.state)
	}
	if _, chosen := a.placements[step.Device]; !chosen && len(step.Placements) > 0 {
		a.placements[step.Device] = effects.placement
	}
}
