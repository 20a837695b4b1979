package agent

// View selects and orders panes. The kernel is always shown and is not part of it.
type View struct {
	Name string `json:"name"`
	// Budget is the most tokens that the panes may take; zero is no limit.
	Budget int    `json:"budget,omitzero"`
	Panes  []Pane `json:"panes"`
}

// PaneID names a pane of the catalogue.
type PaneID string

// The catalogue of panes.
const (
	PaneTape       PaneID = "tape"
	PaneLevels     PaneID = "levels"
	PaneChain      PaneID = "chain"
	PaneVolatility PaneID = "volatility"
	PaneFills      PaneID = "fills"
	PaneNews       PaneID = "news"
	PaneDaily      PaneID = "daily"
	PaneSignals    PaneID = "signals"
	PaneGreeks     PaneID = "greeks"
	PaneMovers     PaneID = "movers"
)

// PaneIDs lists the catalogue.
func PaneIDs() []PaneID {
	return []PaneID{PaneTape, PaneLevels, PaneDaily, PaneChain, PaneGreeks, PaneVolatility, PaneMovers, PaneFills, PaneNews, PaneSignals}
}

// Pane is one line of a View.
type Pane struct {
	ID PaneID `json:"id"`
	// Minutes is the length of the tape pane's candles; zero is one minute.
	Minutes int `json:"minutes,omitzero"`
}
