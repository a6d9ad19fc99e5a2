//go:build race

package worldtest

const raceDetector = true
