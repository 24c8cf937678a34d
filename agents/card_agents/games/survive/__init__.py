"""The agents that know Survive!"""
