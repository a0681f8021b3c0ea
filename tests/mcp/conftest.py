from support.agent_fixtures import agent, cart_note, stored, triggers, user_home  # noqa: F401
