"""ChatML's Jinja. Tool calls and thinking have the form that servers parse as "Hermes"."""

from tokstudio.tokenizer.roles import END_OF_TURN

MARKERS = ("<|im_start|>", END_OF_TURN)

# The mask covers the end marker too, so that a model learns to stop. Earlier turns keep their
# thinking, so a conversation only grows at its end. llama.cpp and JavaScript run this too, and
# know less of Jinja than Python does.
TEMPLATE = r"""{%- macro text(content) %}
    {%- if content is string %}
        {{- content }}
    {%- elif content is mapping or content is number or content is boolean %}
        {{- content | tojson }}
    {%- elif content and not (content[0] is mapping and content[0]['type']) %}
        {{- content | tojson }}
    {%- elif content %}
        {%- for part in content %}
            {%- if part['type'] != 'text' %}
                {{- raise_exception('A list of parts may hold only those of the type text.') }}
            {%- endif %}
            {{- part['text'] }}
        {%- endfor %}
    {%- endif %}
{%- endmacro %}
{%- if tools %}
    {{- '<|im_start|>system\n' }}
    {%- if messages[0]['role'] == 'system' %}
        {{- text(messages[0]['content']) + '\n\n' }}
    {%- endif %}
    {{- 'You can call these tools:\n<tools>\n' }}
    {%- for tool in tools %}
        {{- (tool | tojson) + '\n' }}
    {%- endfor %}
    {{- '</tools>\n\nWrite each call like this:\n<tool_call>\n' }}
    {{- '{"name": "its name", "arguments": {"a parameter": "its value"}' + '}' }}
    {{- '\n</tool_call><|im_end|>\n' }}
{%- endif %}
{%- for message in messages %}
    {%- set content = text(message['content']) %}
    {%- if message['role'] == 'assistant' %}
        {{- '<|im_start|>assistant\n' }}
        {%- generation %}
            {%- if message['reasoning_content'] %}
                {{- '<think>\n' + message['reasoning_content'] + '\n</think>\n\n' }}
            {%- endif %}
            {{- content }}
            {%- for entry in message['tool_calls'] or [] %}
                {%- set called = entry['function'] or entry %}
                {%- if content or not loop.first %}
                    {{- '\n' }}
                {%- endif %}
                {{- '<tool_call>\n{"name": ' + (called['name'] | tojson) + ', "arguments": ' }}
                {{- text(called['arguments']) or '{}' }}
                {{- '}\n</tool_call>' }}
            {%- endfor %}
            {{- '<|im_end|>' }}
        {%- endgeneration %}
        {{- '\n' }}
    {%- elif message['role'] == 'tool' %}
        {%- if loop.first or messages[loop.index0 - 1]['role'] != 'tool' %}
            {{- '<|im_start|>user' }}
        {%- endif %}
        {{- '\n<tool_response>\n' + content + '\n</tool_response>' }}
        {%- if loop.last or messages[loop.index0 + 1]['role'] != 'tool' %}
            {{- '<|im_end|>\n' }}
        {%- endif %}
    {%- elif not (tools and loop.first and message['role'] == 'system') %}
        {{- '<|im_start|>' + message['role'] + '\n' + content + '<|im_end|>\n' }}
    {%- endif %}
{%- endfor %}
{%- if add_generation_prompt %}
    {{- '<|im_start|>assistant\n' }}
{%- endif %}
"""

#: What recipes of format 1 gave, to the letter.
LEGACY_TEMPLATE = r"""{%- for message in messages %}
    {{- '<|im_start|>' + message['role'] + '\n' }}
    {%- if message['role'] == 'assistant' %}
        {%- generation %}{{ message['content'] + '<|im_end|>' }}{% endgeneration %}
    {%- else %}
        {{- message['content'] + '<|im_end|>' }}
    {%- endif %}
    {{- '\n' }}
{%- endfor %}
{%- if add_generation_prompt %}
    {{- '<|im_start|>assistant\n' }}
{%- endif %}
"""
