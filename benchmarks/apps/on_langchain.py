"""LangChain: two templates, which run side by side in threads."""

import os

from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableParallel
from langchain_openai import ChatOpenAI

MODEL = os.environ.get("APP_MODEL", "gpt-6-luna")
model = ChatOpenAI(model=MODEL, temperature=0, max_tokens=4)
SYSTEM = """Classify each message to a travel agency by its topic.

# Teams
- flight: flights, planes, airlines, airports, gates, boarding, seats and luggage
- hotel: hotels, rooms, beds, breakfast and stays

# Tone
Be brief.

# Answer
Answer with one word: flight or hotel."""

team = ChatPromptTemplate([("system", SYSTEM), ("human", "{message}")])
title = ChatPromptTemplate.from_template("Write a title of three words for this message: {message}")
chain = RunnableParallel(team=team | model | StrOutputParser(), title=title | model | StrOutputParser())


def triage(message: str) -> str:
    return chain.invoke({"message": message})["team"].strip(" .").lower()
