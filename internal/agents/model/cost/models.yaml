# The providers' list prices for standard requests, in dollars per million tokens.
# A fact that is left out is not known.
date: 2027-01-02
models:
  anthropic:claude-fable-5-2:
    {trainingCutoff: 2026-06, contextWindow: 1000000, maxOutputTokens: 128000, thinking: always,
     price: {input: 8, output: 40, cacheRead: 0.20, cacheWrite: 10, cacheWrite1h: 16}}
  anthropic:claude-fable-5-1:
    {trainingCutoff: 2026-06, contextWindow: 1000000, maxOutputTokens: 128000, thinking: always,
     price: {input: 10, output: 50, cacheRead: 0.25, cacheWrite: 12.50, cacheWrite1h: 20}}
  anthropic:claude-opus-5-5:
    {trainingCutoff: 2026-06, contextWindow: 1000000, maxOutputTokens: 128000, cacheMinimum: 512, thinking: always,
     price: {input: 4, output: 20, cacheRead: 0.20, cacheWrite: 5, cacheWrite1h: 8}}
  anthropic:claude-sonnet-5-5:
    {trainingCutoff: 2026-06, contextWindow: 1000000, maxOutputTokens: 128000, cacheMinimum: 512, thinking: between-tools,
     price: {input: 2, output: 10, cacheRead: 0.10, cacheWrite: 2.50, cacheWrite1h: 4}}
  anthropic:claude-haiku-5-5:
    {trainingCutoff: 2026-06, contextWindow: 1000000, maxOutputTokens: 128000, cacheMinimum: 512, thinking: optional,
     price: {input: 0.10, output: 0.50, cacheRead: 0.01, cacheWrite: 0.125, cacheWrite1h: 0.20},
     longPrompt: 100000, longPrice: {input: 0.50, output: 2.50, cacheRead: 0.05, cacheWrite: 0.625, cacheWrite1h: 1}}
  anthropic:claude-opus-5:
    {trainingCutoff: 2026-05, contextWindow: 1000000, maxOutputTokens: 128000, cacheMinimum: 512, thinking: optional,
     price: {input: 5, output: 25, cacheRead: 0.50, cacheWrite: 6.25, cacheWrite1h: 10}}
  anthropic:claude-sonnet-5:
    {trainingCutoff: 2026-01, contextWindow: 1000000, maxOutputTokens: 128000, cacheMinimum: 1024, thinking: optional,
     price: {input: 2, output: 10, cacheRead: 0.20, cacheWrite: 2.50, cacheWrite1h: 4}}
  anthropic:claude-opus-4-8:
    {trainingCutoff: 2026-01, contextWindow: 1000000, maxOutputTokens: 128000, cacheMinimum: 1024, thinking: optional,
     price: {input: 5, output: 25, cacheRead: 0.50, cacheWrite: 6.25, cacheWrite1h: 10}}
  anthropic:claude-opus-4-7:
    {trainingCutoff: 2026-01, contextWindow: 1000000, maxOutputTokens: 128000, cacheMinimum: 2048, thinking: optional,
     price: {input: 5, output: 25, cacheRead: 0.50, cacheWrite: 6.25, cacheWrite1h: 10}}
  anthropic:claude-opus-4-6:
    {trainingCutoff: 2025-08, contextWindow: 1000000, maxOutputTokens: 128000, cacheMinimum: 4096, thinking: optional,
     price: {input: 5, output: 25, cacheRead: 0.50, cacheWrite: 6.25, cacheWrite1h: 10}}
  anthropic:claude-sonnet-4-6:
    {trainingCutoff: 2026-01, contextWindow: 1000000, maxOutputTokens: 64000, cacheMinimum: 1024, thinking: optional,
     price: {input: 3, output: 15, cacheRead: 0.30, cacheWrite: 3.75, cacheWrite1h: 6}}
  anthropic:claude-haiku-4-5:
    {version: claude-haiku-4-5-20251001,
     trainingCutoff: 2025-07, contextWindow: 200000, maxOutputTokens: 64000, cacheMinimum: 4096, thinking: budget,
     price: {input: 1, output: 5, cacheRead: 0.10, cacheWrite: 1.25, cacheWrite1h: 2}}

  openai:gpt-6.2-astra:
    {trainingCutoff: 2026-05, contextWindow: 1050000, maxOutputTokens: 128000, thinking: always,
     price: {input: 8, output: 40, cacheRead: 0.40, cacheWrite: 10},
     longPrompt: 272000, longPrice: {input: 16, output: 60, cacheRead: 0.80, cacheWrite: 20}}
  openai:gpt-6.2-sol:
    {trainingCutoff: 2026-06, contextWindow: 1050000, maxOutputTokens: 128000, thinking: always,
     price: {input: 2, output: 10, cacheRead: 0.10, cacheWrite: 2.50},
     longPrompt: 272000, longPrice: {input: 4, output: 15, cacheRead: 0.20, cacheWrite: 5}}
  openai:gpt-6.1-sol:
    {trainingCutoff: 2026-04, contextWindow: 1050000, maxOutputTokens: 128000, thinking: always,
     price: {input: 2, output: 10, cacheRead: 0.10, cacheWrite: 2.50},
     longPrompt: 272000, longPrice: {input: 4, output: 15, cacheRead: 0.20, cacheWrite: 5}}
  openai:gpt-6.1-terra:
    {trainingCutoff: 2026-06, contextWindow: 1050000, maxOutputTokens: 128000, thinking: optional,
     price: {input: 1, output: 5, cacheRead: 0.05, cacheWrite: 1.25},
     longPrompt: 272000, longPrice: {input: 2, output: 7.50, cacheRead: 0.10, cacheWrite: 2.50}}
  openai:gpt-6-astra:
    {trainingCutoff: 2026-04, contextWindow: 1050000, maxOutputTokens: 128000, thinking: always,
     price: {input: 10, output: 50, cacheRead: 1, cacheWrite: 12.50},
     longPrompt: 272000, longPrice: {input: 20, output: 75, cacheRead: 2, cacheWrite: 25}}
  openai:gpt-6-sol:
    {contextWindow: 1050000, maxOutputTokens: 128000, thinking: optional,
     price: {input: 2, output: 10, cacheRead: 0.20, cacheWrite: 2.50},
     longPrompt: 272000, longPrice: {input: 4, output: 15, cacheRead: 0.40, cacheWrite: 5}}
  openai:gpt-6-luna:
    {contextWindow: 1050000, maxOutputTokens: 128000, thinking: optional,
     price: {input: 0.10, output: 0.50, cacheRead: 0.01, cacheWrite: 0.125},
     longPrompt: 272000, longPrice: {input: 0.20, output: 0.75, cacheRead: 0.02, cacheWrite: 0.25}}
  openai:gpt-5.1:
    {version: gpt-5.1-2025-11-13, trainingCutoff: 2024-09, contextWindow: 400000, maxOutputTokens: 128000, thinking: optional,
     price: {input: 1.25, output: 10, cacheRead: 0.125}}

  gemini:gemini-3.8-flash:
    {contextWindow: 1000000, maxOutputTokens: 65535, price: {input: 1.50, output: 7.50, cacheRead: 0.15}}
  gemini:gemini-3.5-flash-lite:
    {contextWindow: 1048576, maxOutputTokens: 65536, price: {input: 0.30, output: 2.50}}
  gemini:gemini-3.1-pro-preview:
    {trainingCutoff: 2025-01, contextWindow: 1048576, maxOutputTokens: 65536,
     price: {input: 2, output: 12}, longPrompt: 200000, longPrice: {input: 4, output: 18}}
