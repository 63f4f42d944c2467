package main

import (
	"fmt"
	"slices"
	"strings"
)

const (
	// maxBars keeps a chart on one screen.
	maxBars  = 31
	barWidth = 44
)

type bar struct {
	label string
	value uint64
}

// chart draws a line for each bar. Too many are summed in equal groups, each
// labelled as its first. unit is what one of them stands for, in the plural.
func chart(bars []bar, unit string) string {
	var text strings.Builder
	group := max((len(bars)+maxBars-1)/maxBars, 1)
	if group > 1 {
		fmt.Fprintf(&text, "Each bar is %d %s, from the one named.\n", group, unit)
	}
	var sums []bar
	most := uint64(1)
	for some := range slices.Chunk(bars, group) {
		sum := bar{label: some[0].label}
		for _, b := range some {
			sum.value += b.value
		}
		sums = append(sums, sum)
		most = max(most, sum.value)
	}
	for _, b := range sums {
		eighths := int((b.value*barWidth*8 + most - 1) / most) // rounded up, so that any click shows
		drawn := strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
		fmt.Fprintln(&text, strings.TrimSpace(fmt.Sprintf("%s  %*s %s", b.label, len(count(most)), count(b.value), drawn)))
	}
	return text.String()
}
