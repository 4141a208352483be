package executor

import (
	"github.com/shirou/gopsutil/v3/cpu"

	"github.com/workpile/workpile/catalog"
	"github.com/workpile/workpile/executor/internal/machine"
)

// totalMemory is 0 if the system does not report it.
func totalMemory() int64 {
	memory, _ := machine.ReadMemory()
	return memory.Total
}

// defaultMemory leaves at least half of a machine's or a container's memory to all else.
func defaultMemory(slots int, total int64) int64 {
	const usual, forEachSlot = 256 << 20, 32 << 20
	memory := max(usual, int64(slots)*forEachSlot)
	if total > 0 {
		memory = min(memory, max(total/2, minMemory))
	}
	return memory
}

// vitals leaves out what the system does not report, such as the CPU load on macOS.
func (w *Worker) vitals() catalog.Vitals {
	vitals := catalog.Vitals{BusySlots: w.slots.busy()}
	if load, err := cpu.Percent(0, false); err == nil && len(load) == 1 {
		vitals.CPUPercent = int(load[0])
	}
	if memory, err := machine.ReadMemory(); err == nil {
		vitals.AvailableMemoryKB = memory.Available >> 10
		vitals.LowOnMemory = memory.Available < w.config.MinFreeMemory
	}
	return vitals
}

// logMemory says when a shortage of memory begins and ends.
func (w *Worker) logMemory(before, now catalog.Vitals) {
	if now.LowOnMemory && !before.LowOnMemory {
		w.log.Warn("short of memory; claiming nothing new", "available_mib", now.AvailableMemoryKB>>10, "wanted_mib", w.config.MinFreeMemory>>20)
	} else if before.LowOnMemory && !now.LowOnMemory {
		w.log.Info("no longer short of memory")
	}
}
