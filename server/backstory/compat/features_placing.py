from backstory.features.anchors.locate import Locator

Files = Locator
