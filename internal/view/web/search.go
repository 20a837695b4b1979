package web

import (
	"regexp"
	"slices"
	"strings"
)

// search keeps the items whose texts, which are in lower case, hold every word of a query between them.
// With no query it asks for no text.
func search[Item any](query string, items []Item, textsOf func(Item) ([]string, error)) ([]Item, error) {
	var tests []func(text string) bool
	for word := range strings.FieldsSeq(strings.ToLower(query)) {
		tests = append(tests, testFor(word))
	}
	if len(tests) == 0 {
		return items, nil
	}
	var found []Item
	for _, item := range items {
		texts, err := textsOf(item)
		if err != nil {
			return nil, err
		}
		lacks := func(test func(string) bool) bool { return !slices.ContainsFunc(texts, test) }
		if !slices.ContainsFunc(tests, lacks) {
			found = append(found, item)
		}
	}
	return found, nil
}

var numericSetting = regexp.MustCompile(`=.*\d$`)

// testFor finds a word anywhere, except that a setting's number must be whole: fast=3 is not fast=30.
func testFor(word string) func(text string) bool {
	if numericSetting.MatchString(word) {
		// Lowering the case has made the word valid UTF-8, so it compiles.
		return regexp.MustCompile(regexp.QuoteMeta(word) + `($|[^\d.])`).MatchString
	}
	return func(text string) bool { return strings.Contains(text, word) }
}

func lower(texts ...string) []string { return []string{strings.ToLower(strings.Join(texts, "\n"))} }
