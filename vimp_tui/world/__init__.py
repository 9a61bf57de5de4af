"""The match as numpy: profiles, the map, entities, and the views that keep them current."""
