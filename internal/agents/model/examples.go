package model

// The examples that the profiles teach. They show syntax and pricing, not trades worth making, and
// XYZ stands for whatever the tape holds. Any edit changes a prompt's hash, and so the config id.

const (
	exampleReversion = `PLAN fade budget 0.2R ttl 15:00
  USING exec XYZ
  WHEN spot crosses below vwap - 0.3%
  DO buy 100 shares @ mid
  CANCEL-IF age >= 5m
  TP +0.3%
  STOP -0.3%
  EXIT T-10`

	exampleBreakout = `PLAN breakout ttl +90m
  USING exec XYZ
  WHEN spot > high(09:30..09:45) AND time >= 10:00
  DO buy risk 0.1% @ ask+2c
  STOP low(09:30..09:45)
  TP 2x risk
  EXIT @ close`

	exampleLevelBroken = `PLAN under budget 0.1R ttl +30m
  USING exec XYZ
  WHEN spot < 99.5
  DO buy 50 shares @ ask+2c
  EXIT spot > 100.5 OR spot < 99 @ bid-2c`

	exampleOptionRider = `PLAN rider budget 0.02R ttl 14:00
  USING signal XYZ exec XYZ 0dte
  WHEN spot > hod AND velocity(5m) > 0.1%
  DO buy 2 +1 C @ min(fair, mid) peg esc ask+2c 2m
  TP 2x frac 0.5
  EXIT spot < open held 120s`

	exampleBands = `HISTORY 2d
LET lower = sma(20,5m) - 2 * stdev(20,5m)
PLAN bands ttl 15:30
  USING exec XYZ
  WHEN spot < lower AND rsi(14,5m) < 35
  DO buy 20% worth @ market
  STOP -0.5% trail
  EXIT @ close
  ARM bands`

	exampleSpread = `PLAN spread budget 0.05R ttl 12:00
  USING signal XYZ exec XYZ 0dte
  WHEN time >= 10:00
  DO sell 1 combo @ mid-5c esc market 5m
  LEG sell 25 delta P
  LEG buy 5 wide P
  TP 50% credit
  EXIT pnl <= -100% credit OR T-10`

	exampleUniverse = `UNIVERSE leaders top 3 by spot / open at 10:00
PLAN follow budget 10%
  USING each leaders
  DO buy 10% worth @ market
  EXIT @ close`

	exampleShort = `PLAN stretch ttl 15:00
  USING exec XYZ
  WHEN spot > vwap + 0.3%
  DO short 20% worth @ bid-2c
  TP +0.3%
  STOP -0.4%
  EXIT @ close`

	exampleWake = `WAKE stretched WHEN spot > open + 0.5% BUDGET 3 wakes/day`

	exampleView = `VIEW wide budget 900
  tape 5m
  levels
  chain`
)

// One reply of each kind.
const (
	examplePass = `{"journal":"Nothing has changed; the plans stand.","actions":[]}`

	exampleArm = `{"journal":"Buy a dip under VWAP; wrong if it falls 0.3% more.","actions":[` +
		`{"kind":"supersede","document":"PLAN dip budget 0.2R ttl 15:00\n  USING exec XYZ\n  WHEN spot < vwap - 0.3%\n  DO buy 100 shares @ ask+2c\n  TP +0.3%\n  STOP -0.3%\n  EXIT T-10"},` +
		`{"kind":"scheduleWake","at":{"kind":"inMinutes","minutes":20},"reason":"check the dip"}]}`

	exampleRemember = `{"journal":"Waiting.","actions":[],"pin":[{"id":"chase","text":"Chasing the first five minutes lost twice."}],` +
		`"intentions":[{"id":"trim","description":"Sell half if the open is lost.","status":"pending"}]}`

	exampleForget = `{"actions":[],"unpin":["chase"],"intentions":[{"id":"trim","status":"completed"}]}`

	exampleRecall = `{"recall":{"objectId":"t0","reason":"what did I expect at the open?"}}`

	exampleRequestView = `{"requestView":{"view":"levels, tape 15m, daily","reason":"I want the whole day."}}`

	exampleEscalate = `{"journal":"` + escalationSentinel + ` The range that the plan fades has broken.","actions":[]}`
)

// One action of each form.
const (
	exampleWakeIn    = `{"kind":"scheduleWake","at":{"kind":"inMinutes","minutes":15},"reason":"recheck"}`
	exampleWakeAt    = `{"kind":"scheduleWake","at":{"kind":"atClockET","clockET":"15:30"},"reason":"late review"}`
	exampleBuyShares = `{"kind":"placeOrder","order":{"side":"buy","instrument":"XYZ","qty":100,"price":"ask+2c"}}`
	exampleBuyValue  = `{"kind":"placeOrder","order":{"side":"buy","instrument":"XYZ","value":5000,"price":"market"}}`
	exampleTarget    = `{"kind":"target","weights":{"XYZ":0.25}}`
	exampleBuyOption = `{"kind":"placeOrder","order":{"side":"buy","instrument":"XYZ","strike":100,"right":"C","dte":0,"qty":1,"price":"fair"}}`
	exampleCancel    = `{"kind":"cancelOrder","ref":"o1"}`
	exampleFlatten   = `{"kind":"flatten","instrument":"XYZ"}`
	exampleStandDown = `{"kind":"standDown","reason":"no edge today"}`
	exampleSupersede = `{"kind":"supersede","document":"PLAN one budget 0.1R\n  USING exec XYZ\n  WHEN spot > open\n  DO buy 10 shares @ ask+2c\n  EXIT T-10"}`
)
