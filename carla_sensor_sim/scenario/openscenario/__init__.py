"""The reader of OpenSCENARIO XML 1.0 to 1.3. It builds a `StoryScene`, and plays nothing itself."""
