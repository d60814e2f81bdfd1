"""Real Chromium and real Firefox behind one interface. Internal to orchestrator."""
