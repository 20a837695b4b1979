package main

import (
	"bytes"
	"testing"

	"github.com/windhover-sim/windhover/canon"
)

// Published figures hold only for the bytes that they were measured on.
func TestTheQuotesNeverChange(t *testing.T) {
	var csv bytes.Buffer
	if err := writeQuotes(&csv, 2, 200_000); err != nil {
		t.Fatal(err)
	}
	if got, want := canon.Sum(csv.Bytes()).String(), "95327f2680084c7dafd42f34cdaf4a4731b008b06e6f230081800097d2ce6ca8"; got != want {
		t.Errorf("the quotes hash to %s, want %s", got, want)
	}
}

// The hash is that of the same walk drawn by Python's random.Random(3). Its days pass each kind of holiday.
func TestTheBarsNeverChange(t *testing.T) {
	var csv bytes.Buffer
	if err := (bars{seed: 3, days: 140, symbols: 2}).write(&csv); err != nil {
		t.Fatal(err)
	}
	if got, want := canon.Sum(csv.Bytes()).String(), "d9ae714dbff47eb2187d988009f1ef3348276657673e6ff00ef32657caa3c743"; got != want {
		t.Errorf("the bars hash to %s, want %s", got, want)
	}
}
