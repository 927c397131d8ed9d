// Making elements. Text goes in only through `append`, which never reads it as markup.

const byId = (id) => document.getElementById(id);

/** An element such as "p.hint", with properties and with children that are elements or text. */
function make(description, properties = {}, ...children) {
  const [tag, ...classes] = description.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  element.append(...children);
  return element;
}

function makeShape(tag, attributes = {}) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  return shape;
}

/** In a notebook the page has no address of its own, and must leave scrolling to its host. */
const inNotebook = location.href === "about:srcdoc";
