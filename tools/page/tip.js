// The one tooltip, which follows the pointer or the keyboard.
/* global el, fill */
/* exported tip */

const tip = {
    element: el('div.tip', {'role': 'tooltip', 'aria-live': 'polite', 'hidden': ''}),
    anchor: null,

    place(x, y) {
        const box = this.element;
        const margin = 14;
        box.hidden = false;
        const left = Math.min(x + margin, innerWidth - box.offsetWidth - 2 * margin);
        const fitsBelow = y + box.offsetHeight + 2 * margin < innerHeight;
        box.style.left = `${Math.max(left, 0)}px`;
        box.style.top = `${y + (fitsBelow ? margin : -margin - box.offsetHeight)}px`;
    },

    write([title, ...lines]) {
        fill(this.element, el('b', null, title), lines.map(line => line && el('div', null, line)));
    },

    atPointer(event, lines) {
        this.anchor = null;
        this.write(lines);
        this.place(event.clientX, event.clientY);
    },

    // It stays beside the element when the page scrolls.
    beside(element, lines) {
        this.anchor = element;
        this.write(lines);
        this.follow();
    },

    follow() {
        const box = this.anchor && this.anchor.getBoundingClientRect();
        if (box && box.width)
            this.place(box.left + Math.min(box.width / 2, 100), box.top + box.height / 2);
        else
            this.hide();
    },

    hide() {
        this.anchor = null;
        this.element.hidden = true;
    },
};

addEventListener('scroll', () => tip.follow(), true);
addEventListener('keydown', event => event.key === 'Escape' && tip.hide());
