description: Make an image from a description.
built_in: [generate_image]
image: {model: openai/gpt-image-2.6-flare}
