from backstory.features.agents.hook.conversation import Conversation

Progress = Conversation
