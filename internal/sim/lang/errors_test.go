package lang_test

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/windhover-sim/windhover/internal/sim/lang"
)

const (
	header = "PLAN a budget 0.5R\n"
	entry  = "  DO buy 100 shares @ ask+2c\n"
	shares = header + entry
)

func when(trigger string) string { return header + "  WHEN " + trigger + "\n" + entry }

// doubling returns LETs of which each is twice the size of the one before.
func doubling(times int) string {
	text := "LET x0 = 1\n"
	for i := range times {
		text += fmt.Sprintf("LET x%d = x%d + x%d\n", i+1, i, i)
	}
	return text
}

func faultIn(t *testing.T, text string) *lang.Error {
	t.Helper()
	_, err := lang.Parse(text)
	fault, ok := errors.AsType[*lang.Error](err)
	if !ok {
		t.Fatalf("accepted:\n%.300s", text)
	}
	return fault
}

// follow does what a repair's words say, at the place that the error gives.
func follow(t *testing.T, text string, fault *lang.Error) string {
	lines := strings.Split(text, "\n")
	line := &lines[fault.Line-1]
	before, after := (*line)[:fault.Column-1], (*line)[fault.Column-1:]
	var words []string
	says := func(pattern string) bool {
		words = regexp.MustCompile("^" + strings.ReplaceAll(pattern, "_", "`([^`]*)`")).FindStringSubmatch(fault.Repair)
		return words != nil
	}
	switch {
	case says("replace _ with _"):
		*line = before + strings.Replace(after, words[1], words[2], 1)
	case says("put _ before _"):
		*line = before + strings.Replace(after, words[2], words[1]+" "+words[2], 1)
	case says("delete _"):
		*line = before + strings.Replace(after, words[1], "", 1)
	case says("add _ at the end of the line"):
		*line += " " + words[1]
	case says("start a new indented line at _"):
		*line = before + "\n  " + after
	case says("add the indented line _ below"):
		*line += "\n  " + words[1]
	case says("replace the line with _"):
		*line = before + words[1]
	case says("indent the line"):
		*line = "  " + *line
	case says("remove the indent"):
		*line = after
	case says("delete the line"):
		lines = slices.Delete(lines, fault.Line-1, fault.Line)
	default:
		t.Fatalf("cannot follow %q", fault)
	}
	return strings.Join(lines, "\n")
}

func TestRepairsWorkWhenFollowed(t *testing.T) {
	const option = header + "  DO buy 1 ATM C @ fair\n"
	const combo = header + "  DO sell 1 combo @ mid\n  LEG sell ATM P\n"
	// ^ marks where the error must point.
	for _, c := range [][2]string{
		{header + "  WHEN spot > hod ^DO buy 100 shares @ ask+2c", when("spot > hod")},
		{"PLAN a budget 0.5R ^WHEN spot > hod\n" + entry, when("spot > hod")},
		{header + "^DO buy 100 shares @ ask+2c", shares},
		{"  ^" + shares, shares},
		{shares + "  ^VIEW v", shares + "VIEW v"},
		{"^```kestrel\n" + shares, shares},
		{"^PALN a budget 0.5R\n" + entry, shares},
		{header + "  DO ^sell short 100 shares @ market", header + "  DO short 100 shares @ market"},
		{"PLAN ^budget 0.5R\n" + entry, "PLAN my-plan budget 0.5R\n" + entry},
		{"PLAN a budget ^0.5\n" + entry, shares},
		{"PLAN a budget ^0.5 R\n" + entry, shares},
		{"PLAN a budget ^0,5R\n" + entry, shares},
		{"PLAN a budget 0.5R ttl ^3:45\n" + entry, "PLAN a budget 0.5R ttl 15:45\n" + entry},
		{"^" + header, header + "  DO buy 100 shares @ market"},
		{header + "  DO buy 100 shares^", header + "  DO buy 100 shares @ market"},
		{header + "  DO buy 100 ^@ ask+2c", shares},
		{header + "  DO buy 100 shares ^at ask+2c", shares},
		{header + "  DO buy 100 shares ^ask+2c", shares},
		{header + "  DO buy 100 shares @ ^limit ask+2c", shares},
		{header + "  DO buy ^1,000 shares @ ask", header + "  DO buy 1000 shares @ ask"},
		{header + "  DO^: buy 100 shares @ ask+2c", shares},
		{header + "  ^buy 100 shares @ ask+2c", shares},
		{header + "  ^ALSO buy 100 shares @ ask+2c", shares},
		{shares + "  ^DO buy 1 shares @ bid", shares + "  ALSO buy 1 shares @ bid"},
		{header + "  DO buy 1 ATM C @ ^mid", option},
		{header + "  DO buy 1 ATM C @ fair ^// cheap", header + "  DO buy 1 ATM C @ fair # cheap"},
		{header + "  DO buy 1 ^3700C @ fair", header + "  DO buy 1 3700 C @ fair"},
		{option + "  EXIT pnl > ^50% credit", option + "  EXIT pnl > 50% debit"},
		{option + "  EXIT pnl > ^50%", option + "  EXIT pnl > 50% debit"},
		{shares + "  EXIT ^@ market", shares + "  EXIT T-5 @ market"},
		{shares + "  EXIT T-5 @ bid esc ^close 1m", shares + "  EXIT T-5 @ bid esc last 1m"},
		{combo + "  LEG buy ^2 -1 P", combo + "  LEG buy 2x -1 P"},
		{shares + "  EXIT ^WHEN spot < open", shares + "  EXIT spot < open"},
		{shares + "  ^SL -0.5%", shares + "  STOP -0.5%"},
		{shares + "  STOP ^0.5%", shares + "  STOP -0.5%"},
		{shares + "  STOP ^30c", shares + "  STOP -30c"},
		{shares + "  STOP -30c ^trailing", shares + "  STOP -30c trail"},
		{shares + "  TP +1% frac 0.7\n  ^TP +2% frac 0.5", shares + "  TP +1% frac 0.7\n  TP +2% frac 0.3"},
		{shares + "  ^CANCEL IF age > 30s", shares + "  CANCEL-IF age > 30s"},
		{shares + "  CANCEL-IF age > ^30", shares + "  CANCEL-IF age > 30s"},
		{shares + "  ARM ^A", shares + "  ARM a"},
		{shares + "^" + shares, shares + "PLAN a_2 budget 0.5R\n" + entry},
		{shares + "  USING ^IBM", shares + "  USING exec IBM"},
		{shares + "  STOP -^$giv\nPARAM give = 1%", shares + "  STOP -$give\nPARAM give = 1%"},
		{when("^price > 100"), when("spot > 100")},
		{when("spot > ^vwpa"), when("spot > vwap")},
		{when("^spt > 1"), when("spot > 1")},
		{when("^stddev(9,5m) > 1"), when("stdev(9,5m) > 1")},
		{shares + "  EXIT ^at 15:55", shares + "  EXIT time >= 15:55"},
		{when("spot ^above vwap"), when("spot > vwap")},
		{when("spot ^crosses vwap"), when("spot crosses above vwap")},
		{when("time ^== 10:00"), when("time >= 10:00")},
		{when("time > ^1030"), when("time > 10:30")},
		{when("spot > hod ^&& T-10"), when("spot > hod AND T-10")},
		{when("(spot > hod^"), when("(spot > hod)")},
		{when("spot > hod held ^5"), when("spot > hod held 5m")},
		{when("spot > hod held ^30 seconds"), when("spot > hod held 30s")},
		{when("spot > sma(20^)"), when("spot > sma(20,1m)")},
		{when("spot > ^high"), when("spot > hod")},
		{when("velocity(1m) > ^0.05"), when("velocity(1m) > 0.05%")},
		{header + "  DO buy 100 ^IBM @ ask+2c", header + "  DO buy 100 shares IBM @ ask+2c"},
		{header + "  DO buy 100 ^shres @ ask+2c", shares},
		{header + "  DO buy ^$500 shares @ market", header + "  DO buy $500 worth @ market"},
		{header + "  DO buy ^50% @ market", header + "  DO buy 50% worth @ market"},
		{header + "  DO ^sell 100 shares @ market", header + "  DO short 100 shares @ market"},
		{shares + "  STOP ^2 * atr(14,5m)", shares + "  STOP -(2 * atr(14,5m))"},
		{shares + "  TP ^atr(14,5m)", shares + "  TP +atr(14,5m)"},
		{header + "  DO buy 100 shares ^101.5", header + "  DO buy 100 shares @ 101.5"},
		{when("^SPY > 500"), when("SPY.spot > 500")},
		{when("^close > 500"), when("spot > 500")},
		{when("spot > ^uper") + "LET upper = hod", when("spot > upper") + "LET upper = hod"},
		{when("spot > ^$upper") + "LET upper = hod", when("spot > upper") + "LET upper = hod"},
		{when("spot > ^upper") + "PARAM upper = 5", when("spot > $upper") + "PARAM upper = 5"},
		{"VIEW v\n  ^level", "VIEW v\n  levels"},
		{"VIEW v\n  tape ^5", "VIEW v\n  tape 5m"},
		{"VIEW v\n  tape ^levels", "VIEW v\n  tape\n  levels"},
		{"VIEW v\n  levels ^5m", "VIEW v\n  levels"},
		{"VIEW close\nWAKE w WHEN T-5 DELIVER ^clos", "VIEW close\nWAKE w WHEN T-5 DELIVER close"},
	} {
		before, after, _ := strings.Cut(c[0], "^")
		fault := faultIn(t, before+after)
		if want := (lang.Pos{Line: strings.Count(before, "\n") + 1, Column: len(before) - strings.LastIndex(before, "\n")}); fault.Pos != want {
			t.Errorf("%s\n%v", c[0], fault)
			continue
		}
		if doc, err := lang.Parse(follow(t, before+after, fault)); err != nil || lang.Print(doc) != lang.Print(mustParse(t, c[1])) {
			t.Errorf("%s\n%v\ngave\n%s\n%v", c[0], fault, follow(t, before+after, fault), err)
		}
	}
}

func TestRefusals(t *testing.T) {
	price := func(text string) string { return header + "  DO buy 1 shares @ " + text }
	for _, c := range [][2]string{
		{"# only a comment", "no statement"},
		{"GRADE x", "`GRADE` is reserved"},
		{"pod x", "`pod` is reserved"},
		{`IMPORT "x"`, "`IMPORT` is reserved"},
		{"PLAN a budget 1R regime {trend: up}", "`regime` is reserved"},
		{when("regime(trend)"), "`regime` is reserved"},
		{header + "  DO atomic buy 1 ATM C @ fair", "`atomic` is reserved"},
		{price("bid atomic"), "`atomic` is reserved"},
		{when("1 < 2"), "constants"},
		{when("spot > 10:00"), "a price"},
		{when("spot > 1%"), "a price"},
		{when("spot > p95"), "a price"},
		{when("spot > atr(14,5m)"), "a price"},
		{when("sma(50,1d) crosses above sma(200,1d)"), "only within a session"},
		{when("30 crosses above QQQ.rsi(2,1d) - 1"), "neither side"},
		{when("volume(5m) > 30000"), "`candle(5m).volume`"},
		{when("spot + volume > 1"), "cannot be added"},
		{when("max(spot, rsi(14,5m)) > 1"), "what comes before"},
		{when("time + 5m > 10:00"), "no arithmetic"},
		{when("(spot > 1) * 2 > 1"), "is a trigger"},
		{when("spot AND T-5"), "a comparison"},
		{when("ask > 5"), "prices an order"},
		{when("sma(basis, 5, 1m) > 1"), "which `basis` is not"},
		{when("pnl at 10:00 > 1"), "which `pnl` is not"},
		{when("SPY.position > 1"), "which `position` is not"},
		{when("if(spot crosses above 1, 1, 0) > 0"), "one instant"},
		{when("if(T-5, 1) > 0"), "3 arguments"},
		{when("candle(2d).close > 1"), "one session"},
		{when("candle(5m) > 1"), "five values"},
		{when("sma(20,1.5s) > 1"), "multiple of 1s"},
		{"USING exec ESZ13", "write the root"},
		{"UNIVERSE u top 5 by volume", "the time at which"},
		{"UNIVERSE u at 09:35 top 5", "the time comes last"},
		{"UNIVERSE u by pnl at 09:35", "which `pnl` is not"},
		{"UNIVERSE u at 09:35 WHERE spot > 5", "its own line"},
		{"UNIVERSE u at 09:35\n  WHERE spot crosses above 5", "as it stands"},
		{"UNIVERSE u at 09:35\n" + header + "  USING each v\n" + entry, "no UNIVERSE is named"},
		{"UNIVERSE u at 09:35\nWAKE w USING each u WHEN spot > 1", "one symbol"},
		{"UNIVERSE u at 09:35\n" + shares + "  ARM b\nPLAN b\n  USING each u\n" + entry, "does not say which"},
		{header + "  DO buy 16 delta P @ market", "not how many"},
		{header + "  DO buy 1 100 delta P @ market", "from 1 to below 100"},
		{header + "  DO buy 1 5 wide P @ market", "line before"},
		{header + "  DO sell 1 ATM P @ market\n  TP 100% credit", "only at expiry"},
		{header + "  DO sell 1 ATM P @ market\n  TP 50% debit", "pays no debit"},
		{header + "  DO sell 1 ATM P @ market\n  TP 50% credit frac 0.5", "all the plan's options"},
		{shares + "  TP 50% debit", "trades none"},
		{when("spot at 10 > 1"), "a time of day"},
		{when("open * (1 + 2%) > volume"), "a price"},
		{shares + "  TP 2R", "`2x risk`"},
		{header + "  DO buy 0.5 BTC @ market", "`0.5 units`"},
		{header + "  DO buy shares @ market", "a size"},
		{"HISTORY 251d", "from 1 to 250"},
		{"HISTORY 1d\nHISTORY 2d", "already has"},
		{"LET a = b\nLET b = a + 1", "defined by itself"},
		{"LET spot = 1", "word of the language"},
		{"LET a = 1\nLET a = 2", "another LET"},
		{doubling(12), "more than 2000 parts"},
		{doubling(7) + shares + strings.Repeat("  EXIT spot > x7 + x7 + x7\n  EXIT spot > x7 + x7 + x7\n", 30) + strings.ReplaceAll(shares, " a ", " b ") + strings.Repeat("  EXIT spot > x7 + x7 + x7\n", 30), "more than 100000 parts"},
		{"PLAN a budget 101%\n" + entry, "at most 100%"},
		{"PLAN a budget -1R\n" + entry, "positive"},
		{header + "  DO buy 100.5 shares @ bid", "whole number"},
		{header + "  DO buy 1 $450 C @ fair", "could be a strike"},
		{header + "  DO buy risk 1% @ market", "has none"},
		{header + "  DO buy 1 ATM C @ spot", "underlying's price"},
		{header + "  DO buy 1 ATM C @ fair\n  STOP lod", "option's own price"},
		{header + "  DO buy 1 ATM C @ fair\n  TP hod", "option's own price"},
		{header + "  DO buy 1 ATM C @ fair\n  ALSO sell 1 +1 C @ fair\n  STOP -50%", "offset each other"},
		{header + "  DO sell 1 ATM C @ fair\n  TP +50%", "can place no order"},
		{header + "  DO short 100 shares @ market\n  TP 2x", "a short's target"},
		{price("bid\n  TP +1% frac 0.5"), "can place no order"},
		{shares + "  TP 2x risk", "has none"},
		{shares + "  TP -1%", "is a gain"},
		{shares + "  STOP basis - 1", "fixed when the plan fires"},
		{shares + "  STOP lod trail", "is a fall"},
		{when("time > spot"), "a time of day"},
		{when("spot > age"), "a price"},
		{when("10:00 < spot"), "a price"},
		{when("time > time"), "a time of day"},
		{when("rsi(14,1m) > vwap"), "from 0 to 100"},
		{when("spot > 50% credit"), "a price"},
		{when("velocity(1m) > p100"), "p1 to p99"},
		{when("sma(1001,1m) > spot"), "from 1 to 1000"},
		{when("spot > high(10:00..09:45)"), "after its start"},
		{when("spot > high(90s)"), "multiple of 1m"},
		{when("spot > hod held 25h"), "at most 24h"},
		{when("spot > 1.0000001"), "finer"},
		{when("spot > 99999999999999999999"), "too large"},
		{when("time > 25:00"), "not a time"},
		{when("plan(b).done"), "no PLAN"},
		{price("0"), "positive"},
		{price("intrinsic"), "no intrinsic"},
		{price("market cap 5"), "no limit"},
		{price("min(market, 5)"), "not a number"},
		{price("bid cap 5,500"), "no separators"},
		{price("bid esc mid 1m esc ask 30s"), "longer wait"},
		{price("lean(bid, ask, 2)"), "between 0 and 1"},
		{shares + "  TP 1x", "above 1x"},
		{shares + "  TP +1%\n  TP +2%", "only one TP"},
		{shares + "  TP +1% frac 1\n  TP +2%", "leave nothing"},
		{shares + "  TP +1% @ market", "rests at a limit"},
		{shares + "  STOP 180 trail", "is a fall"},
		{shares + "  STOP -$g\nPARAM g = 5m", "never negative"},
		{shares + "PARAM g = 1\nPARAM g = 2", "another PARAM"},
		{"WAKE w\n  PRIORITY 1", "no WHEN"},
		{"VIEW v\n  tape 2h", "at most 60m"},
		{"VIEW v\n  tape\n  tape 1m", "already has"},
		{shares + "# \x1b[2J", "control character"},
		{shares + strings.Repeat("#\n", lang.MaxBytes), "larger than"},
		{strings.Repeat("VIEW v\n", lang.MaxStatements+1), "statements"},
		{shares + strings.Repeat("  ARM a\n", lang.MaxClauses), "clauses"},
		{when(strings.Repeat("T-5 OR ", 300)), "the line has more"},
		{when(strings.Repeat("(", 33) + "T-5" + strings.Repeat(")", 33)), "nested"},
		{when(strings.Repeat("NOT ", 33) + "T-5"), "nested"},
		{when("T-5" + strings.Repeat(" held 1s", 33)), "nested"},
		{price(strings.Repeat("min(", 33) + "bid" + strings.Repeat(")", 33)), "nested"},
		{"VIEW " + strings.Repeat("v", 65), "longer than"},
	} {
		if fault := faultIn(t, c[0]); !strings.Contains(fault.Error(), c[1]) {
			t.Errorf("%.200s\n%v\nwant %q", c[0], fault, c[1])
		}
	}
}

func TestStopOrdersTheCloseAndCombosStandOnlyWhereTheyMeanSomething(t *testing.T) {
	const combo = header + "  DO sell 1 combo @ mid\n  LEG sell ATM P\n"
	for text, cause := range map[string]string{
		shares + "  LEG buy ATM C": "belongs to a combo",
		combo:                      "at least two legs",
		combo + "  LEG buy -1 P\n  ALSO buy 1 shares @ market":        "no other ticket",
		shares + "  RELOAD WHEN T-5 buy 1 combo @ market":             "no other ticket",
		strings.Replace(combo, "mid", "stop 1", 1) + "  LEG buy -1 P": "no spot",
		header + "  DO buy 1 shares @ stop 100 peg":                   "one price",
		header + "  DO buy 1 shares @ stop market":                    "not a number",
		header + "  DO buy 1 shares @ close+1c":                       "no limit to offset",
		shares + "  EXIT T-5 @ stop 99":                               "no stop price",
		shares + "  TP +1% @ close":                                   "rests at a limit",
	} {
		if fault := faultIn(t, text); !strings.Contains(fault.Cause, cause) {
			t.Errorf("%s\ngave %v, want %q", text, fault, cause)
		}
	}
}

func TestEveryFaultIsReportedOnce(t *testing.T) {
	fault := faultIn(t, `PARAM n = many
LET band = sma(20,5m) + rsi(14,5m)
PLAN a budget 0.5 ttl 12:00
  WHEN spot > band
  DO buy $n shares @ market
  TP +1% @ market
  ARM c
PLAN b
  WHEN vwpa > 1
  DO sell 1 combo @ nothing
  LEG sell ATM P
  EXIT plan(d).done
PLAN empty
`)
	lines := []int{fault.Line}
	for _, more := range fault.More {
		lines = append(lines, more.Line)
	}
	if !slices.Equal(lines, []int{1, 2, 3, 6, 7, 9, 10, 12, 13}) {
		t.Errorf("faults on lines %v:\n%v", lines, fault)
	}
	if many := faultIn(t, strings.Repeat("nonsense\n", 50)); !strings.HasSuffix(many.Error(), "\nand 30 more") {
		t.Error(many)
	}
}

func TestNoRepairInventsAValue(t *testing.T) {
	for _, text := range []string{
		"PLAN a budget 5000\n" + entry, "PLAN a ttl 25:00\n" + entry, when("spot > p95"), when("spot > 10:00"), when("sma(5000,1m) > 1"),
		when("spot > hod held 2%"), when("bid > 5"), header + "  DO buy 10k shares @ market", shares + "  STOP 0", shares + "  TP 1x", shares + "  TP volume",
		when("macd(12,26,9) > 0"), when("log(spot) > 0"), when("wma(9,5m) > 0"), when("tema(9,5m) > 0"), when("twap > 0"), when("mean(9,5m) > 0"), when("prior_low > 0"),
	} {
		if fault := faultIn(t, text); strings.HasPrefix(fault.Repair, "replace") {
			t.Errorf("%s\n%v", text, fault)
		}
	}
}

func TestTheRecipeForAMissingSeriesIsValid(t *testing.T) {
	for _, name := range strings.Fields("macd bollinger bbands dema vwma roc adr rvol gap prior_open prior_high prior_low") {
		_, recipe, _ := strings.Cut(faultIn(t, when(name+" > 1")).Repair, "as in ")
		mustParse(t, when(strings.Trim(recipe, "`")+" > 1"))
	}
}
