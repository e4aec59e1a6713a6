package devices

import (
	"fmt"
	"strings"
)

// Identify sets Physical in a list of all the devices of a machine. [Parse] and [Lister] have already done so;
// it is for a list that was put together from several listings.
//
// Two devices of one backend are never the same hardware, so a UUID counts only if no backend repeats it:
// AMD GPUs without a serial number all have the same one. Other devices are matched across backends by their name
// and their position among the devices of that name, or else by their position among those of the repeated UUID.
func Identify(list []Device) {
	byName := numberWithinBackends(list, func(d Device) string { return d.Name })
	byUUID := numberWithinBackends(list, func(d Device) string { return d.UUID })
	repeated := map[string]bool{}
	for i, d := range list {
		repeated[d.UUID] = repeated[d.UUID] || byUUID[i] != numbered(d.UUID, 0)
	}

	physicalByName := map[string]string{}
	taken := map[[2]string]bool{} // by backend and Physical
	done := make([]bool, len(list))
	assign := func(i int, physical string) {
		key := [2]string{list[i].Backend, physical}
		if done[i] || physical == "" || taken[key] {
			return
		}
		list[i].Physical = physical
		done[i] = true
		taken[key] = true
		physicalByName[byName[i]] = physical
	}
	for i, d := range list {
		if d.hasUUID() && !repeated[d.UUID] {
			assign(i, d.UUID)
		}
	}
	for i, d := range list {
		assign(i, physicalByName[byName[i]])
		if d.hasUUID() {
			assign(i, byUUID[i])
		}
		assign(i, byName[i])
		assign(i, d.String())
	}
}

// numberWithinBackends returns each device's key, with its position among the backend's devices of that key.
func numberWithinBackends(list []Device, keyOf func(Device) string) []string {
	counts := map[[2]string]int{}
	keys := make([]string, len(list))
	for i, d := range list {
		group := [2]string{d.Backend, keyOf(d)}
		keys[i] = numbered(keyOf(d), counts[group])
		counts[group]++
	}
	return keys
}

func numbered(key string, position int) string { return fmt.Sprintf("%s #%d", key, position) }

func (d Device) hasUUID() bool { return strings.Trim(d.UUID, "0-") != "" }
