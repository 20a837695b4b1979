package memory

import (
	"errors"
	"fmt"

	"github.com/windhover-sim/windhover/canon"
)

// MaxRenderPasses bounds the rounds of selecting and recounting.
const MaxRenderPasses = 5

// minTruncatedTokens is the least of an object that is worth showing.
const minTruncatedTokens = 48

// Renderer renders objects for one model and counts them. It must be deterministic.
// Objects are named by their index in Input.Objects.
type Renderer interface {
	Version() string
	// Count returns the tokens of the object as the prompt would hold it.
	Count(object int) int
	// Truncate cuts the object to at most limit tokens, and returns how many it then has.
	Truncate(object, limit int) int
}

// Input is all that a compilation depends on.
type Input struct {
	TaskID, RunID string
	NowMs         int64
	Budget        Budget
	// Policy must be sealed.
	Policy *Policy
	// Objects run oldest first. Among equals the later one wins.
	Objects  []Object
	Renderer Renderer
}

// Overflow is the error for required objects that do not fit.
type Overflow struct {
	Action       OverBudgetAction
	NeededTokens int
	Budget       Budget
}

func (o *Overflow) Error() string {
	if o.NeededTokens > o.Budget.MaxWorkingSetTokens {
		return fmt.Sprintf("the prompt's required parts take %d tokens, and maxWorkingSetTokens is %d; raise it",
			o.NeededTokens, o.Budget.MaxWorkingSetTokens)
	}
	return fmt.Sprintf("the prompt's required parts take %d tokens, and a window of %d has room for %d after its reserves; raise the window",
		o.NeededTokens, o.Budget.ModelWindowTokens, o.Budget.Room())
}

// Compile selects the objects for one prompt. The same input gives the same manifest hash.
//
// If the required objects do not fit, the error is an *Overflow. Under ExplicitEscalation it comes
// with a manifest in which nothing is included, as the receipt for the call that was not made.
func Compile(input Input) (*Manifest, error) {
	if err := input.Budget.validate(); err != nil {
		return nil, err
	}
	if input.Policy.PolicyHash == (canon.Hash{}) {
		return nil, errors.New("the context policy is not sealed")
	}
	c := compiler{Input: input, decisions: make([]Decision, len(input.Objects)), sizes: make([]size, len(input.Objects))}
	if err := c.rank(); err != nil {
		return nil, err
	}
	needed := 0
	for _, i := range c.ranks[rankRequired] {
		c.count(i)
		c.decide(i, Included, ReasonRequired, c.sizes[i].tokens)
		needed += c.sizes[i].tokens
	}
	if needed > c.Budget.Room() {
		return c.overflow(needed)
	}
	for pass := 1; ; pass++ {
		c.choose(c.Budget.Room()-needed, pass == MaxRenderPasses)
		if c.recount() {
			return c.manifest(pass), nil
		}
	}
}

// The order in which objects claim room.
const (
	rankRequired = iota
	rankPinned
	rankFaulted
	rankHigh
	rankNormal
	rankLow
	rankCount
)

var rankReasons = [rankCount]Reason{ReasonRequired, ReasonPinned, ReasonRecalled, ReasonFits, ReasonFits, ReasonFits}

type size struct {
	tokens  int
	counted bool
}

type compiler struct {
	Input
	decisions []Decision
	sizes     []size
	// ranks holds the indexes of the candidates, newest first.
	ranks [rankCount][]int
}

// rank settles the objects that no budget could admit, and orders the rest.
func (c *compiler) rank() error {
	seen := make(map[string]struct{}, len(c.Objects))
	for i := len(c.Objects) - 1; i >= 0; i-- {
		object := &c.Objects[i]
		if seen[object.ID] = struct{}{}; len(seen) != len(c.Objects)-i {
			return fmt.Errorf("two context objects have the id %q", object.ID)
		}
		rank, err := rankOf(object)
		if err != nil {
			return err
		}
		c.decisions[i] = Decision{
			ObjectID: object.ID, Kind: object.Kind, Trust: object.Trust, Sensitivity: object.Sensitivity, SourceRef: object.SourceRef, Metadata: object.Metadata,
		}
		if denial := c.Policy.Denial(object); denial != "" {
			if rank == rankRequired {
				return fmt.Errorf("the required context object %q is barred by the policy (%s)", object.ID, denial)
			}
			c.decide(i, Excluded, denial, 0)
			continue
		}
		c.decisions[i].ContentHash, c.decisions[i].SourceRevisionHash = object.ContentHash, object.SourceRevisionHash
		if object.OnDemand && rank > rankFaulted {
			c.decide(i, Deferred, ReasonOnDemand, 0)
			continue
		}
		c.sizes[i].tokens = max(0, object.EstimatedTokens)
		c.ranks[rank] = append(c.ranks[rank], i)
	}
	return nil
}

func rankOf(object *Object) (int, error) {
	var rank int
	switch object.Priority {
	case Required:
		return rankRequired, nil
	case High:
		rank = rankHigh
	case Normal:
		rank = rankNormal
	case Low:
		rank = rankLow
	default:
		return 0, fmt.Errorf("context object %q has the priority %q; use required, high, normal or low", object.ID, object.Priority)
	}
	switch {
	case object.PinnedBy != "":
		rank = rankPinned
	case object.Faulted:
		rank = rankFaulted
	}
	return rank, nil
}

// choose fills the room in order of rank. On the last pass only objects that have been counted
// may enter, so that its result needs no recount.
func (c *compiler) choose(room int, last bool) {
	pinRoom := c.Budget.PinnedTokensMax
	for rank := rankPinned; rank < rankCount; rank++ {
		for _, i := range c.ranks[rank] {
			object, size := &c.Objects[i], &c.sizes[i]
			pinned := object.PinnedBy != ""
			switch {
			case pinned && size.tokens > pinRoom:
				c.decide(i, Excluded, ReasonPinCap, 0)
			case size.tokens > room && (pinned || !object.Truncatable || room < minTruncatedTokens):
				c.decide(i, Excluded, ReasonOverBudget, 0)
			case last && !size.counted:
				c.decide(i, Excluded, ReasonRenderPasses, 0)
			default:
				c.admit(i, rank, room)
			}
			room -= c.decisions[i].RenderedTokens
			if pinned {
				pinRoom -= c.decisions[i].RenderedTokens
			}
		}
	}
}

func (c *compiler) admit(i, rank, room int) {
	size := &c.sizes[i]
	if size.tokens > room {
		// A receipt states the true size of what was cut, so an estimate will not do.
		c.count(i)
	}
	switch {
	case size.tokens > room:
		if cut := c.Renderer.Truncate(i, room); cut > 0 && cut <= room {
			c.decide(i, IncludedTruncated, rankReasons[rank], cut)
			c.decisions[i].TruncatedFromTokens = size.tokens
		} else {
			c.decide(i, Excluded, ReasonOverBudget, 0)
		}
	case rank == rankFaulted:
		c.decide(i, FaultLoaded, ReasonRecalled, size.tokens)
	default:
		c.decide(i, Included, rankReasons[rank], size.tokens)
	}
}

// recount renders what was chosen, and reports whether every estimate was right.
func (c *compiler) recount() bool {
	right := true
	for i := range c.decisions {
		if estimate := c.sizes[i].tokens; c.decisions[i].Decision.InPrompt() {
			c.count(i)
			right = right && c.sizes[i].tokens == estimate
		}
	}
	return right
}

func (c *compiler) count(i int) {
	if !c.sizes[i].counted {
		c.sizes[i] = size{tokens: c.Renderer.Count(i), counted: true}
	}
}

func (c *compiler) decide(i int, verdict Verdict, reason Reason, tokens int) {
	d := &c.decisions[i]
	d.Decision, d.Reason, d.RenderedTokens, d.TruncatedFromTokens = verdict, reason, tokens, 0
}

func (c *compiler) overflow(needed int) (*Manifest, error) {
	err := &Overflow{Action: c.Policy.RequiredOverBudgetAction, NeededTokens: needed, Budget: c.Budget}
	if err.Action != ExplicitEscalation {
		return nil, err
	}
	for _, rank := range c.ranks {
		for _, i := range rank {
			c.decide(i, Excluded, ReasonRequiredOverflow, 0)
		}
	}
	return c.manifest(1), err
}

func (c *compiler) manifest(passes int) *Manifest {
	m := &Manifest{
		SchemaVersion: manifestVersion, TaskID: c.TaskID, RunID: c.RunID, NowMs: c.NowMs,
		AdapterVersion: c.Renderer.Version(), PolicyHash: c.Policy.PolicyHash, Budget: c.Budget,
		Decisions: c.decisions, RenderPasses: passes,
	}
	for i := range m.Decisions {
		m.TotalRenderedTokens += m.Decisions[i].RenderedTokens
	}
	m.ManifestHash = m.hash()
	return m
}
