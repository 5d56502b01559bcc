package schedule

import (
	"time"

	"github.com/robfig/cron/v3"
)

// nextTime returns a schedule's first time after now, or the zero time. On the days when the clocks change, a time that
// does not exist comes at the change, and one that exists twice comes the first time only.
// A schedule for every hour goes on through the change as it is.
func nextTime(times cron.Schedule, now time.Time) time.Time {
	const everyHour = 1<<24 - 1
	spec, ok := times.(*cron.SpecSchedule)
	if !ok || spec.Hour&everyHour == everyHour {
		return times.Next(now)
	}
	zone := spec.Location
	if zone == time.Local { // the expression names none
		zone = now.Location()
	}
	// The search runs on the clock's readings, held as UTC times, where each day has each of them once.
	onClock := *spec
	onClock.Location = time.UTC
	reading := now.UTC().Add(offsetAt(now, zone))
	for {
		if reading = onClock.Next(reading); reading.IsZero() {
			return reading
		}
		if next := firstShowing(reading, zone); next.After(now) {
			return next.In(now.Location())
		}
	}
}

// firstShowing returns the moment at which the zone's clocks first reach or pass a reading.
func firstShowing(reading time.Time, zone *time.Location) time.Time {
	const day = 24 * time.Hour
	before, after := offsetAt(reading.Add(-day), zone), offsetAt(reading.Add(day), zone)
	for _, offset := range []time.Duration{before, after} {
		if moment := reading.Add(-offset); offsetAt(moment, zone) == offset {
			return moment
		}
	}
	change, _ := reading.Add(-before).In(zone).ZoneBounds()
	return change
}

func offsetAt(moment time.Time, zone *time.Location) time.Duration {
	_, seconds := moment.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}
