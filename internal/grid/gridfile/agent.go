package gridfile

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/windhover-sim/windhover/agent"
	"github.com/windhover-sim/windhover/internal/agents/claims"
	"github.com/windhover-sim/windhover/internal/grid/board"
	"github.com/windhover-sim/windhover/internal/run"
	"github.com/windhover-sim/windhover/internal/run/settings"
	"github.com/windhover-sim/windhover/internal/sim/lang"
)

// contender is one entry of agents.
type contender struct {
	place settings.Entry
	// written is the SPEC as it is in the file, and spec has its path taken from the file's folder.
	written, spec settings.AgentSpec
	own           settings.RunOptions
	options       []board.Setting
	// plan and params are a fixed plan's text and the names that it declares.
	plan   string
	params []string
}

func (c *contender) declares(param string) bool {
	return slices.ContainsFunc(c.params, func(name string) bool { return strings.EqualFold(name, param) })
}

func (r *reader) readAgent(item settings.Entry) error {
	c := &contender{place: item}
	text, err := c.readKeys()
	if err != nil {
		return err
	}
	if c.written, err = settings.ParseAgentSpec(text); err != nil {
		return item.Errorf("%w", err)
	}
	if c.spec = c.written.In(item.Dir()); c.spec.Kind == settings.KindPlan {
		if c.plan, err = run.ReadPlan(c.spec.Value); err != nil {
			return item.Errorf("%w", err)
		}
		document, err := lang.Parse(c.plan)
		if err != nil {
			return item.Errorf("%s: %w", c.spec.Value, err)
		}
		for _, param := range document.Params {
			c.params = append(c.params, param.Name)
		}
	}
	r.agents = append(r.agents, c)
	return nil
}

// readKeys reads an agent that is a SPEC or a map, and returns the SPEC.
func (c *contender) readKeys() (spec string, err error) {
	entries, notMap := c.place.Entries()
	if notMap != nil {
		return c.place.Text()
	}
	own, rest, err := sift(entries, "spec", "plan")
	if err != nil {
		return "", err
	}
	for _, entry := range rest {
		// With a space after its colon, YAML takes a SPEC for a map.
		if _, err := settings.ParseAgentSpec(entry.Key + ":flat"); err == nil {
			return "", entry.Errorf("a SPEC has no space after its colon; write %s:…", entry.Key)
		}
		options, err := optionsOf(entry, "spec")
		if err != nil {
			return "", err
		}
		for _, o := range options {
			if o.run.MaxCost != nil {
				return "", entry.Errorf("a grid has one cost cap; put %s at the top of the file", entry.Key)
			}
			c.own, c.options = c.own.Merge(o.run), append(c.options, o.Setting)
		}
	}
	if len(own) != 1 {
		return "", c.place.Errorf("an agent needs one spec, as in \"spec: anthropic:MODEL\"")
	}
	if plan, given := own["plan"]; given {
		path, err := plan.Text()
		return "plan:" + path, err
	}
	return own["spec"].Text()
}

// names returns what an agent may be called, the shortest first.
func (c *contender) names() [3]string {
	short, long := discreet(c.written.String(), false), discreet(c.written.String(), true)
	if c.spec.Kind == settings.KindPlan {
		short, long = strings.TrimSuffix(filepath.Base(c.written.Value), filepath.Ext(c.written.Value)), discreet(c.written.Value, true)
	}
	return [3]string{cmp.Or(c.own.Label, short), cmp.Or(c.own.Label, board.Label(short, c.options)), cmp.Or(c.own.Label, board.Label(long, c.options))}
}

// labels gives each agent its shortest name that no other has.
func (r *reader) labels() ([]string, error) {
	var uses [3]map[string]int
	for level := range uses {
		uses[level] = map[string]int{}
		for _, c := range r.agents {
			uses[level][c.names()[level]]++
		}
	}
	labels, taken := make([]string, len(r.agents)), map[string]bool{}
	for i, c := range r.agents {
		for level, name := range c.names() {
			if labels[i] = name; uses[level][name] == 1 {
				break
			}
		}
		if taken[labels[i]] {
			return nil, c.place.Errorf("two agents are called %.80q; give each its own label", labels[i])
		}
		taken[labels[i]] = true
	}
	return labels, nil
}

// cross makes the variants. The last key of the matrix changes fastest.
func (r *reader) cross(here string) error {
	for _, o := range r.shared {
		if err := r.checkReach(o); err != nil {
			return err
		}
	}
	labels, err := r.labels()
	if err != nil {
		return err
	}
	for i, c := range r.agents {
		base := Variant{Entrant: board.Entrant{Agent: labels[i], Baseline: c.spec.Kind == settings.KindBaseline}, Agent: c.spec.In(here), Place: c.place}
		for _, o := range r.shared {
			if o.reaches(c) {
				base.Options = base.Options.Merge(o.run)
			}
		}
		base.Options = base.Options.Merge(c.own)
		variants, err := r.vary(c, base)
		if err != nil {
			return err
		}
		if c.spec.Kind == settings.KindPlan {
			r.Plans[base.Agent.Value] = c.plan
		}
		for _, v := range variants {
			v.Options.PlayOptions, v.Entrant.Label = v.Options.In(here), board.Label(v.Entrant.Agent, v.Entrant.Settings)
			if err := c.check(v); err != nil {
				return err
			}
			r.Variants = append(r.Variants, v)
		}
	}
	return nil
}

func (r *reader) vary(c *contender, base Variant) ([]Variant, error) {
	variants := []Variant{base}
	for _, options := range r.axes {
		if !options[0].reaches(c) || options[0].overruledBy(c) {
			continue
		}
		if len(r.Variants)+len(variants)*len(options) > maxVariants {
			return nil, options[0].place.Errorf("the matrix makes more than %d variants; give it fewer values", maxVariants)
		}
		var crossed []Variant
		for _, before := range variants {
			for _, o := range options {
				v := before
				v.Options, v.Entrant.Settings = v.Options.Merge(o.run), append(slices.Clip(v.Entrant.Settings), o.Setting)
				crossed = append(crossed, v)
			}
		}
		variants = crossed
	}
	return variants, nil
}

func (c *contender) check(v Variant) error {
	if run.HoldsSecret(v.Agent.String()) || run.HoldsSecret(v.Options.BaseURL) {
		return c.place.Errorf("this agent's command or address may hold a secret, and a grid is stored for its workers; " +
			"pass the secret in the environment, or serve the agent with `agentworker serve` and name it as worker:NAME")
	}
	// A plan is called after its file. Any other label is its SPEC, or is in its config and is checked there.
	if c.spec.Kind == settings.KindPlan {
		if err := claims.CheckLabel(v.Entrant.Agent, agent.Backtest()); err != nil {
			return c.place.Errorf("%w", err)
		}
	}
	if _, err := run.Resolve(run.Player{Agent: c.spec, Plan: c.plan}, v.Options); err != nil {
		return v.Blame(err)
	}
	return nil
}

// Blame places an error at the variant's agent.
func (v *Variant) Blame(cause error) error { return v.Place.Errorf("%s: %w", v.Entrant.Label, cause) }
