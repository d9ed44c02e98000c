"""Google's two registries: the Vertex AI Skill Registry and Agent Registry."""
