package e2e

// DipPlan trades often on ticks, and its figures on real days are known.
const DipPlan = `PLAN dip budget 0.5R ttl 15:45
  WHEN velocity(1m) crosses below -0.05%
  DO buy 100 shares @ bid
  CANCEL-IF age >= 30s
  TP +0.1%
  EXIT spot < basis - 0.1%
  ARM dip
`
