/// <reference types="webpack/module" />

declare module '*.css';
